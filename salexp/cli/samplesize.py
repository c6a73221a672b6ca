"""Find the n from which the error stays under `target`, with a 95% interval.

Beside it stand the n that the lower bound makes necessary and the n that the upper bound makes sufficient.
The decoder is mld unless given. target, d, k, ratio, seed and the groups' keys sweep; JSON is then a list.
"""

from salexp.api import samplesize
from salexp.api.near_copies import STAND_IN_KEYS
from salexp.cli.config import FORMAT_KEY, parse_for
from salexp.cli.output import number_text, print_columns, print_json_answers
from salexp.storage.table import distinguishing_keys

GROUPS = samplesize.GROUPS
KEYS = samplesize.KEYS | FORMAT_KEY
_SHOWN = ("target", "n", "n_low", "n_high", "n_necessary", "n_sufficient", "method", "trials")
_IN_NOTES = ("n_dip", "n_checked", "note", *STAND_IN_KEYS.values())


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    answers = samplesize.samplesize(command.settings, command.folders)
    if command.as_json:
        print_json_answers(answers)
        return
    swept = [key for key in distinguishing_keys(answers) if key not in (*_SHOWN, *_IN_NOTES)]
    if len({answer["seed"] for answer in answers}) > 1:
        swept.append("seed")
    names = ["family", "decoder", *swept, "d", "k", *_SHOWN]
    print_columns(names, [[number_text(answer.get(name)) for name in names] for answer in answers])
    for row, answer in enumerate(answers, 1):
        if answer["note"]:
            print(f"line {row}: {answer['note']}" if len(answers) > 1 else answer["note"])
