"""Measure error rates over a sweep; write results.csv, config.yaml and the plot under `out`.

Any key of a cell sweeps: n=50,100,200, n=50..400:50, d=10..1e4:log7, family.delta=0.2,0.4.
With no n, salexp picks a range over which the error falls. study=FILE.yaml runs a saved study.
"""

from salexp.api.run import GROUPS, KEYS, resolved_config, run_study
from salexp.cli.config import parse
from salexp.cli.output import print_results
from salexp.storage.results import to_yaml

__all__ = ["GROUPS", "KEYS", "main"]


def main(arguments: list[str]) -> None:
    command = parse(arguments)
    if command.show_config:
        print(to_yaml(resolved_config(command.settings, command.folders)), end="")
    else:
        print_results(run_study(command.settings, command.folders))
