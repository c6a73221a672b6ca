"""Measure error rates over a sweep; write results.csv, config.yaml and the plot under `out`.

Any key of a cell sweeps: n=50,100,200, n=50..400:50, d=10..1e4:log7, family.delta=0.2,0.4.
With no n, salexp picks a range over which the error falls. study=FILE.yaml runs a saved study.
"""

from salexp.api.run import run_study
from salexp.cli.arguments import as_typed, settings_for
from salexp.cli.output import print_results, taken_format, with_format
from salexp.composing.verbs import RUN

VERB = with_format(RUN)


def main(arguments: list[str]) -> None:
    settings, folders, _ = settings_for(VERB, arguments)
    form = taken_format(settings)
    print_results(run_study(settings, folders, command=as_typed("run", arguments)), form)
