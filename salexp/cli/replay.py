"""Write out one trial of a stored run: its rows, its true set and its decoded set.

`row` is a row of results.csv and `trial` a trial's number, both counting from 0, or trial=first_error.
The files go under <out>/replay.
"""

from salexp._util.parameters import show
from salexp.api import replay
from salexp.cli.config import FORMAT_KEY, parse_for
from salexp.cli.output import print_json

KEYS = replay.KEYS | FORMAT_KEY


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS)
    content = replay.replay(command.settings)
    if command.as_json:
        print_json(content)
        return
    for key, value in content.items():
        print(f"{key.replace('_', ' '):<13}{', '.join(value) if isinstance(value, list) else show(value)}")
