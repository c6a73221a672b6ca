"""Whole trials against tuned NumPy."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import salexp
from experiments.benchmarks import measuring, numpy_baseline, numpy_tree, numpy_trials
from experiments.benchmarks.measuring import Line, best_time, race, rates_agree
from experiments.benchmarks.processors import goal
from salexp.models import families

HEADLINE = [(200, 20, 0.4, 50_000_000), (500, 100, 0.3, 3_000_000), (1000, 1000, 0.25, 25_000)]
# Family, k, alphabet, n, d; each runs with mld and esd.
GRID = [
    ("product", 1, 2, 10, 30),
    ("product", 1, 2, 150, 2000),
    ("product", 1, 2, 5000, 50),
    ("product", 1, 3, 12, 1000),
    ("product", 1, 3, 2000, 40),
    ("product", 1, 8, 300, 300),
    ("skewed", 1, 2, 40, 500),
    ("parity", 2, 2, 8, 12),
    ("parity", 2, 2, 30, 300),
    ("parity", 2, 2, 4000, 15),
    ("parity", 2, 3, 25, 10),
    ("parity", 2, 3, 700, 250),
    ("parity", 2, 4, 300, 60),
    ("parity", 2, 8, 900, 40),
    ("skewed", 2, 2, 120, 80),
    ("parity", 3, 2, 40, 9),
    ("parity", 3, 2, 800, 70),
    ("parity", 3, 3, 60, 30),
    ("parity", 3, 3, 1500, 14),
]


def _baseline(n: int, d: int, delta: float) -> tuple[float, float, int]:
    # NumPy is loaded first, or the yardstick would free OpenBLAS from AVX2.
    program = f"import numpy, runpy; runpy.run_path({numpy_baseline.__file__!r}, run_name='__main__')"
    command = [sys.executable, "-c", program, *map(str, (n, d, delta, 5))]
    seconds, rate, trials = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(seconds), float(rate), int(trials)


def headline() -> Iterator[Line]:
    """Through the command line, start-up included."""
    ratios = []
    for n, d, delta, trials in HEADLINE:
        keys = f"run family=parity family.delta={delta} n={n} d={d} decoder=mld jobs=1 plot=false"
        measuring.salexp(f"{keys} stop.max_trials=1")  # to compile
        before = _baseline(n, d, delta)
        run = measuring.salexp(f"{keys} stop.max_errors=null stop.max_trials={trials}")
        theirs, *their_errors = min(before, _baseline(n, d, delta))
        work = f"command line, parity, k=2, mld, n={n}, d={d} ({run.megabytes:.0f} MB)"
        agrees = rates_agree(*their_errors, run.table.p_error.item(), trials)
        yield (line := race(work, "NumPy", theirs, run.seconds / trials, "≥ 12", agrees))
        ratios.append(line.ratio)
    yield Line("geometric mean of those", "NumPy", "", "", geometric_mean(ratios), goal(20, 40))


def _our_trials(seconds: float, **study: object) -> tuple[float, float, int]:
    def run(trials: int) -> object:
        return salexp.run(study, jobs=1, bounds=False, stop={"max_errors": None, "max_trials": trials})

    run(1)
    trials = 64
    while (timed := best_time(partial(run, trials), 1))[0] < seconds:
        trials = round(trials * min(20, 1.3 * seconds / timed[0]))
    return timed[0] / trials, timed[1].p_error.item(), trials


def grid() -> Iterator[Line]:
    """Through `salexp.run`."""
    for name, k, alphabet, n, d in GRID:
        family, keys = (
            ("table", {"noise": (0.9, 0.1)}) if name == "skewed" else (name, {"alphabet": alphabet})
        )
        for decoder in ("mld", "esd"):
            theirs, *their_errors = numpy_trials.measure(getattr(families, family)(d, k, **keys), n, decoder)
            ours, *our_errors = _our_trials(
                1.5, family={"name": family, **keys}, k=k, n=n, d=d, decoder=decoder
            )
            work = f"{name}, k={k}, {alphabet} symbols, {decoder}, n={n}, d={d} (error {our_errors[0]:.1g})"
            yield race(work, "NumPy", theirs, ours, "≥ 10", rates_agree(*their_errors, *our_errors))


def tree() -> Iterator[Line]:
    for n in (100, 1000):
        theirs, *their_errors = numpy_tree.measure(families.tree(1000, 20), n)
        ours, *our_errors = _our_trials(2, family="tree", k=20, n=n, d=1000, decoder="tree")
        work = f"tree, k=20, n={n}, d=1000 (error {our_errors[0]:.1g})"
        yield race(work, "NumPy and SciPy", theirs, ours, "≥ 5", rates_agree(*their_errors, *our_errors))
