"""Print what the theory says: divergences, assumptions, exponents, thresholds, bounds and a verdict.

The decoder is esd unless given. Give n for the bounds and the verdict. Keys sweep as in `salexp run`;
B is then the least exponent over the sweep, and JSON is a list.
"""

from salexp._util.parameters import show
from salexp.api import theory
from salexp.bounds.report import describe
from salexp.cli.config import FORMAT_KEY, parse_for
from salexp.cli.output import print_json_answers
from salexp.storage.table import distinguishing_keys

GROUPS = theory.GROUPS
KEYS = theory.KEYS | FORMAT_KEY


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    answers = theory.theory(command.settings, command.folders)
    if command.as_json:
        print_json_answers([answer.names | answer.report for answer in answers])
        return
    keys = ["family", *distinguishing_keys([answer.names for answer in answers])]
    blocks = []
    for names, report in answers:
        title = " ".join(f"{key}={show(names[key])}" for key in keys if key in names)
        blocks.append(f"{title} {describe(report)}")
    print("\n\n".join(blocks))
