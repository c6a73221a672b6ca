"""Find the least n at which the error falls to `target`, with a 95% interval.

Beside it stand the n that the lower bound makes necessary and the n that the upper bound makes sufficient.
The decoder is mld unless given. target, d, k, ratio, seed and the groups' keys sweep; JSON is then a list.
"""

from salexp.api import samplesize
from salexp.cli.config import parse_for
from salexp.cli.output import number_text, print_columns, print_json
from salexp.planning.schema import FORMAT
from salexp.planning.settings import read
from salexp.storage.table import telling

GROUPS = samplesize.GROUPS
KEYS = samplesize.KEYS | {"format": FORMAT}
_FOUND = ("n", "n_low", "n_high", "n_necessary", "n_sufficient", "method", "trials")


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    form = read(command.settings, {"format": FORMAT})["format"]
    command.settings.pop("format", None)
    answers = samplesize.sample_sizes(command.settings, command.folders)
    if form == "json":
        print_json(answers if len(answers) > 1 else answers[0])
        return
    extra = [key for key in telling(answers) if key not in (*_FOUND, "note", "target")]
    seeds = ["seed"] * (len({answer["seed"] for answer in answers}) > 1)
    names = ["family", "decoder", *extra, *seeds, "d", "k", "target", *_FOUND]
    print_columns(names, [[number_text(answer.get(name)) for name in names] for answer in answers])
    for row, answer in enumerate(answers, 1):
        if answer["note"]:
            print(f"line {row}: {answer['note']}" if len(answers) > 1 else answer["note"])
