"""Join the results of several folders, as in `salexp merge from=laptop,server out=both`.

No trial counts twice: of two runs of a cell with one seed, the longer is shown. pool=true sums the seeds.
"""

from salexp.api.merge import KEYS, merge
from salexp.cli.config import parse_for
from salexp.cli.output import print_results


def main(arguments: list[str]) -> None:
    print_results(merge(parse_for(arguments, KEYS).settings))
