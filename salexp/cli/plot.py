"""Redraw the results under `out`, without sampling, with the view that the run saved.

all=true draws every cell in the store, and not only those of the last run.
"""

from salexp.api.plot import KEYS, replot
from salexp.cli.config import parse_for


def main(arguments: list[str]) -> None:
    for path in replot(parse_for(arguments, KEYS).settings):
        print(path)
