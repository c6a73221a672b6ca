"""Join the results of several folders, as in `salexp merge from=laptop,server out=both`.

No trial counts twice: of two runs of a cell with one seed, the longer is shown. pool=true sums the seeds.
"""

from salexp.api import merge
from salexp.cli.arguments import settings_for
from salexp.cli.output import print_results, taken_format, with_format

VERB = with_format(merge.VERB)


def main(arguments: list[str]) -> None:
    settings = settings_for(VERB, arguments).settings
    form = taken_format(settings)
    print_results(merge.merge_folders(settings), form)
