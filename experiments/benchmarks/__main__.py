"""Print the benchmark's table. The exit status is 1 if two sides gave different answers."""

import argparse
import logging
import sys
from pathlib import Path

# First, since it limits BLAS to one thread before NumPy loads.
from experiments.benchmarks import numpy_baseline  # noqa: F401  # isort: skip
import salexp
from experiments.benchmarks import (
    approximation,
    commands,
    coverage,
    genomes,
    measuring,
    pairing,
    peers,
    trials,
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help="by default, all but coverage, approximation and pairing")
parser.add_argument("--fiuncho", type=Path, help="a Fiuncho executable")
options = parser.parse_args()
own = (trials.headline, trials.grid, trials.tree, peers.plink, commands.cores, commands.start_up)
more = (commands.store, commands.reading, genomes.genomes, commands.verbs, commands.decoders)
sections = {"fiuncho": lambda: peers.fiuncho(options.fiuncho)} | {f.__name__: f for f in (*own, *more)}
tables = {f.__name__: f for f in (coverage.coverage, approximation.approximation, pairing.pairing)}
if wrong := set(options.sections) - {*sections, *tables}:
    parser.error(f"no section {wrong.pop()}; choose from {', '.join([*sections, *tables])}")

logging.getLogger("salexp").setLevel(logging.ERROR)
if asked := [name for name in options.sections if name in tables]:
    for name in asked:
        for row in tables[name]():
            print(row, flush=True)
    sys.exit()
# Compile everything first, so that only the line that asks for it pays for compilation.
measuring.salexp("run n=5 decoder=mld,greedy,tree family=parity plot=false")
measuring.salexp("run n=5 method=importance plot=false")
measuring.salexp("run n=5 method=conditional plot=false")
salexp.decode([[0]], [[1]], 1)
print(measuring.HEADER)
disagreements = 0
for name in options.sections or sections:
    for line in sections[name]():
        print(line, flush=True)
        disagreements += line.agrees is False
sys.exit(disagreements > 0)
