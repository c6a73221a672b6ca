"""Measure error rates over a sweep; write results.csv, config.yaml and the plot under `out`.

Any key of a cell sweeps: n=50,100,200, n=50..400:50, d=10..1e4:log7, family.delta=0.2,0.4.
With no n, salexp picks a range over which the error falls. study=FILE.yaml runs a saved study.
"""

from salexp.api.plot import check_view
from salexp.api.run import run_study
from salexp.cli.config import parse
from salexp.cli.output import show_results
from salexp.planning.schema import CELL_KEYS, GROUPS, RUN_KEYS  # noqa: F401
from salexp.planning.settings import read
from salexp.storage.outputs import resolved_config, to_yaml

KEYS = CELL_KEYS | RUN_KEYS


def main(arguments: list[str]) -> None:
    command = parse(arguments)
    if command.show_config:
        print(to_yaml(resolved_config(command.settings, command.folders)), end="")
        return
    check_view(command.settings, command.folders)
    frame = run_study(command.settings, command.folders)
    options = read(command.settings, {key: RUN_KEYS[key] for key in ("out", "plot")})
    show_results(frame, command.settings, options["out"], options["plot"])
