"""Redraw the results under `out`, without sampling, with the view that the run saved.

all=true draws every cell in the store, and not only those of the last run.
"""

from salexp.api.plot import VERB, replot
from salexp.cli.arguments import settings_for


def main(arguments: list[str]) -> None:
    for path in replot(settings_for(VERB, arguments).settings).files:
        print(path)
