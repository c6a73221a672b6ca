"""Find the n from which the error stays under `target`, with a 95% interval.

Beside it stand the n that the lower bound makes necessary and the n that the upper bound makes sufficient.
The decoder is mld unless given. target, d, k, ratio, seed and the groups' keys sweep; JSON is then a list.
The answers also go to samplesize.csv under `out`.
"""

from salexp.api import samplesize
from salexp.api.near_copies import STAND_IN_KEYS
from salexp.cli.answers import numbered_notes, print_answers, save_unasked
from salexp.cli.arguments import settings_for
from salexp.cli.output import taken_format, with_format
from salexp.storage.table import distinguishing_keys

VERB = with_format(samplesize.VERB)
_SHOWN = ("target", "n", "n_low", "n_high", "n_necessary", "n_sufficient", "method", "trials")
_IN_NOTES = ("n_dip", "n_checked", "note", *STAND_IN_KEYS.values())


def main(arguments: list[str]) -> None:
    settings, folders, _ = settings_for(VERB, arguments)
    form = taken_format(settings)
    answers = samplesize.answers_for(settings, folders)
    swept = [key for key in distinguishing_keys(answers) if key not in (*_SHOWN, *_IN_NOTES)]
    if len({answer["seed"] for answer in answers}) > 1:
        swept.append("seed")
    names = ["family", "decoder", *swept, "d", "k", *_SHOWN]
    notes = numbered_notes([[answer["note"]] if answer["note"] else [] for answer in answers])
    print_answers(answers, names, notes, form)
    if "out" not in settings:
        save_unasked(answers, VERB.keys["out"].default / samplesize.TABLE)
