"""What `samplesize` adds for a pilot: that it shows no signal, or that a salient column has near-copies."""

from collections.abc import Callable
from dataclasses import replace

from salexp.estimators.base import Columns
from salexp.models.model import Model
from salexp.planning.curves import Curve

STAND_IN_KEYS = {"n": "n_stand_in", "n_low": "n_stand_in_low", "n_high": "n_stand_in_high"}
_LENIENT = "each salient column or a stand-in"
_NO_DIFFERENCE = "no n will do: P and Q do not differ"
_NO_SIGNAL = (
    "no n can be estimated: the pilot shows no signal{} beyond the luck of the search. It may be too small "
    "to show one, so this does not mean that there is none; use a larger pilot{}, or assume an effect with "
    "family=penetrance"
)


def why_hopeless(model: Model) -> str | None:
    """Why it is no use to search for the n that finds S exactly."""
    if model.pilot and model.pilot.obstacle and model.pilot_columns and not model.pilot.accepts_stand_ins:
        return f"exact recovery is hopeless, so no n will do in practice: {model.pilot.obstacle}"
    return None


def with_stand_ins(answer: Columns, curve: Curve, ask: Callable[[Curve], Columns]) -> Columns:
    """`answer`, and beside it the n for finding each salient column or a stand-in, if there are any."""
    model = curve.at(1).model
    pilot = model.pilot
    if curve.reads_file and (answer["note"] or "").startswith(_NO_DIFFERENCE):
        # That is true of the fitted model, but not of the population that the pilot came from.
        details = (f" in some of k={model.k} columns", " or a lower k") if model.k > 1 else ("", "")
        return answer | {"note": _NO_SIGNAL.format(*details)}
    if pilot and not pilot.linked.size and answer["n_checked"] is None:
        return _noted(answer, "no column is linked to S, so family.dependence=false is a fair way out")
    if not (pilot and pilot.stands_for):
        return answer
    if pilot.accepts_stand_ins:
        return _noted(answer, f"n is for finding {_LENIENT}")
    family = replace(curve.family, parameters=curve.family.parameters | {"stand_ins": True})
    lenient = ask(replace(curve, family=family))
    answer = answer | {name: lenient[key] for key, name in STAND_IN_KEYS.items()}
    answer["trials"] += lenient["trials"]
    if lenient["n"] is None:
        return _noted(answer, f"for finding {_LENIENT}, {lenient['note']}")
    found = f"n={lenient['n']} ({lenient['n_low']} to {lenient['n_high']}) finds {_LENIENT}"
    return _noted(answer, found, lenient["note"])


def _noted(answer: Columns, *notes: str | None) -> Columns:
    return answer | {"note": "; ".join(dict.fromkeys(filter(None, [answer["note"], *notes])))}
