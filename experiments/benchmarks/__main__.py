"""Print the benchmark's table. The exit status is 1 if two sides gave different answers."""

import argparse
import logging
import sys
import warnings
from pathlib import Path

# First, since it sets BLAS's threads and instructions before NumPy loads.
from experiments.benchmarks import processors  # noqa: F401  # isort: skip
import salexp
from experiments.benchmarks import (
    approximation,
    commands,
    coverage,
    features,
    genomes,
    measuring,
    pairing,
    peers,
    trials,
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help="by default, all but coverage, approximation and pairing")
parser.add_argument("--fiuncho", type=Path, help="a Fiuncho executable")
parser.add_argument("--bed", type=Path, help="a .bed file with a label, to search beside PLINK 1.9")
parser.add_argument("--avx2", action="store_true", help="hold numba, NumPy and OpenBLAS to AVX2")
options = parser.parse_args()
own = (trials.headline, trials.grid, trials.tree, features.missing, commands.cores, commands.start_up)
more = (
    commands.store,
    commands.reading,
    genomes.genomes,
    features.features,
    commands.verbs,
    commands.decoders,
)
sections = {"fiuncho": lambda: peers.fiuncho(options.fiuncho), "plink": lambda: peers.plink(options.bed)}
sections |= {f.__name__: f for f in (*own, *more)}
tables = {f.__name__: f for f in (coverage.coverage, approximation.approximation, pairing.pairing)}
if wrong := set(options.sections) - {*sections, *tables}:
    parser.error(f"no section {wrong.pop()}; choose from {', '.join([*sections, *tables])}")

logging.getLogger("salexp").setLevel(logging.ERROR)
warnings.simplefilter("ignore", salexp.DataWarning)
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
