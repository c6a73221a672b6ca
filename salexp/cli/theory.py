"""Print what the theory says: divergences, assumptions, exponents, thresholds, bounds and a verdict.

The decoder is esd unless given. Give n for the bounds and the verdict. Keys sweep as in `salexp run`. A sweep
prints one table and writes all its values to theory.csv under `out`; B is then the least exponent over it.
"""

from typing import Any

from salexp._util.parameters import show
from salexp.api import theory
from salexp.bounds.report import describe
from salexp.cli.answers import numbered_notes, print_answers, save_unasked
from salexp.cli.arguments import settings_for
from salexp.cli.output import taken_format, with_format
from salexp.storage.table import distinguishing_keys

VERB = with_format(theory.VERB)
_SHOWN = ("verdict", "lower_bound", "upper_bound", "transition_n", "exponent", "B", "g2", "theorem3_from_n")


def main(arguments: list[str]) -> None:
    settings, folders, _ = settings_for(VERB, arguments)
    form = taken_format(settings)
    answers = theory.answers_for(settings, folders)
    rows = [answer.row for answer in answers]
    swept = distinguishing_keys([answer.names for answer in answers])
    if len(answers) == 1 and form == "text":
        names, report = answers[0]
        print(*(f"{key}={show(names[key])}" for key in ("family", *swept)), describe(report))
    else:
        shown = [name for name in _SHOWN if any(row[name] is not None for row in rows)]
        own = [name for name in ("smoothing", "n") if any(row[name] for row in rows)]
        notes = numbered_notes([_notes(row, shown) for row in rows])
        print_answers(rows, ["family", *swept, "decoder", *own, "d", "k", *shown], notes, form)
    if len(answers) > 1 and "out" not in settings:
        save_unasked(rows, VERB.keys["out"].default / theory.TABLE)


def _notes(row: dict[str, Any], shown: list[str]) -> list[str]:
    numerical = [name for name in shown if name in row["numerical"]]
    return [f"Numerical: {', '.join(numerical)}.", *row["notes"]] if numerical else row["notes"]
