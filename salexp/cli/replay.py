"""Write out one trial of a stored run: its rows, its true set and its decoded set.

`row` is a row of results.csv and `trial` a trial's number, both counting from 0, or trial=first_error.
The files go under <out>/replay.
"""

from salexp._util.parameters import show
from salexp.api import replay
from salexp.cli.answers import print_answers
from salexp.cli.arguments import settings_for
from salexp.cli.output import taken_format, with_format

VERB = with_format(replay.VERB)


def main(arguments: list[str]) -> None:
    settings = settings_for(VERB, arguments).settings
    form = taken_format(settings)
    content = replay.replay(settings)
    if form != "text":
        print_answers([content], ["trial", "true_set", "decoded_set", "error"], [], form)
        return
    for key, value in content.items():
        print(f"{key.replace('_', ' '):<13}{', '.join(value) if isinstance(value, list) else show(value)}")
