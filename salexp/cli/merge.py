"""Join the results of several folders, as in `salexp merge from=laptop,server out=both`.

No trial counts twice: of two runs of a cell with one seed, the longer is shown. pool=true sums the seeds.
"""

from pathlib import Path

from salexp.api.merge import merge
from salexp.cli.config import parse_for
from salexp.cli.output import show_results
from salexp.errors import InputError
from salexp.planning.schema import OUT, Key
from salexp.planning.settings import flatten, read

KEYS = {"from": Key(tuple[Path, ...], ()), "out": OUT, "pool": Key(bool, False), "plot": Key(bool, True)}


def main(arguments: list[str]) -> None:
    options = read(parse_for(arguments, KEYS).settings, KEYS)
    if not options["from"]:
        raise InputError("give the folders to join, as in from=laptop,server")
    frame, study = merge(list(options["from"]), options["out"], options["pool"])
    show_results(frame, flatten(study or {}), options["out"], options["plot"])
