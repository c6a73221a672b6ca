"""Cores, start-up, overheads, reading, and every verb and call at a small and a large size."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import salexp
from experiments.benchmarks import measuring
from experiments.benchmarks.measuring import Line, best_time, duration, race
from experiments.benchmarks.peers import genotypes
from salexp.tables.loading import load_labelled

FIXED = "plot=false stop.max_errors=null"


def cores() -> Iterator[Line]:
    study = {"family": "parity", "n": 500, "d": 100, "decoder": "mld", "bounds": False}
    study["stop"] = {"max_errors": None, "max_trials": 10**6}
    (one, first), (two, second) = (best_time(partial(salexp.run, study, jobs=jobs), 2) for jobs in (1, 2))
    yield race("one cell on two cores", "one core", one, two, "≥ 1.8", first.equals(second))
    x, y = genotypes(1000, 1200, 3)
    (one, first), (two, second) = (best_time(partial(salexp.decode, x, y, 3, jobs=jobs)) for jobs in (1, 2))
    yield race("one search on two cores", "one core", one, two, "≥ 1.8", first == second)


def _timed(work: str, line: str, target: str = "", folder: Path | None = None, repeats: int = 1) -> Line:
    run = min((measuring.salexp(line, folder) for _ in range(repeats)), key=lambda run: run.seconds)
    return Line(
        f"{work or f'`{line}`'} ({run.megabytes:.0f} MB)", "", "", duration(run.seconds), None, target
    )


def start_up() -> Iterator[Line]:
    yield _timed("", "--help", "0.3 s", repeats=3)
    yield _timed("", "run family=parity n=50,100 d=20 plot=false", "2 s", repeats=3)
    yield _timed("", "run", "20 s")
    for line in ("run", "decode data=t.csv label=y k=2"):
        with tempfile.TemporaryDirectory() as folder:
            _write_table(Path(folder, "t.csv"), *genotypes(1000, 20, 2))
            cold = measuring.salexp(line, Path(folder), NUMBA_CACHE_DIR=folder)
        yield Line(f"`{line}`, compilation included", "", "", duration(cold.seconds))


def _write_table(path: Path, x: np.ndarray, y: np.ndarray) -> None:
    table = pd.DataFrame(np.vstack([x, y])).add_prefix("s")
    table.assign(y=[1] * len(x) + [0] * len(y)).to_csv(path, index=False)


def store() -> Iterator[Line]:
    sweep = "run n=1..100 d=2..101 decoder=mld plot=false stop.max_trials=64"
    with tempfile.TemporaryDirectory() as folder:
        first = measuring.salexp(sweep, Path(folder))
        yield Line("10000 small cells; each cell", "", "", duration(first.seconds / 10_000), None, "1 ms")
        yield _timed("the same command again", sweep, "5 s", Path(folder))
        for line in ("plot", "merge from=results/run out=merged plot=false", "replay row=300"):
            yield _timed(f"`{line}` on them", line, "", Path(folder))
    few, many = (
        measuring.salexp(f"run n=3 d=10 decoder=mld {FIXED} stop.max_trials={t}") for t in ("3e7", "3e8")
    )
    sizes = (f"{run.megabytes:.0f} MB" for run in (few, many))
    yield Line("peak memory for 3e8 trials", "3e7 trials", *sizes, few.megabytes / many.megabytes, "≈ 1")


def reading() -> Iterator[Line]:
    x, y = genotypes(1000, 10_000, 2)
    with tempfile.TemporaryDirectory() as folder:
        for name, columns in (("large", 10_000), ("small", 20)):
            _write_table(Path(folder, f"{name}.csv"), x[:, :columns], y[:, :columns])
        theirs, frame = best_time(partial(pd.read_csv, f"{folder}/large.csv"))
        ours, data = best_time(partial(load_labelled, f"{folder}/large.csv", label="y"))
        agrees = np.array_equal(frame.to_numpy()[:1000, :-1], data.p)
        yield race(
            "reading and coding 2000 rows of 10000 columns", "pandas.read_csv", theirs, ours, "", agrees
        )
        for name, target in (("small", ""), ("large", "1000 MB")):
            yield _timed("", f"decode data={name}.csv label=y k=2", target, Path(folder))
    wide = [
        np.column_stack([rows, np.arange(1000) * step % 30]).astype(np.uint8)
        for rows, step in ((x, 7), (y, 11))
    ]
    (without, first), (within, second) = (
        best_time(partial(salexp.decode, *rows, 2)) for rows in ((x, y), wide)
    )
    work = "searching them with a noise column of 30 symbols"
    yield race(work, "without it", without, within, "≈ 1", first.subset == second.subset)


def verbs() -> Iterator[Line]:
    for line in (
        "theory",
        "theory family=random k=3 decoder=esd",
        "theory family=random family.alphabet=3 k=2 decoder=esd",
        "theory family=tree d=1000 k=50 n=200",
        "samplesize d=1e12 target=1e-20",
        "samplesize family=parity k=2 d=1000 target=0.05",
        "run method=exact n=1000 d=1e12 decoder=mld plot=false",
        "run method=importance n=80 d=1000 plot=false jobs=1",
        "run method=importance family=random k=3 n=700 d=25 plot=false jobs=1",
        "samplesize family=parity k=2 d=1e6",
        "samplesize family=penetrance k=2 d=5e5",
        *(
            f"run method=conditional {cell} plot=false jobs=1"
            for cell in (
                "family=product k=30 d=1e6 n=500 decoder=marginal",
                "family=parity k=2 d=1e3 n=350 decoder=mld",
                "family=parity k=2 d=1e100 n=7500 decoder=mld",
                "family=parity k=3 d=1e3 n=550 decoder=mld",
                "family=parity k=3 d=1e100 n=11000 decoder=mld",
            )
        ),
        "figures quick=true",
    ):
        yield _timed("", line)


def decoders() -> Iterator[Line]:
    """Each decoder's trial and each Python call."""
    for n, d, trials in ((45, 14, 100_000), (900, 330, 1000)):
        for decoder in ("esd_sym", "bayes", "marginal", "greedy", "tree"):
            study = {"family": "product", "n": n, "d": d, "decoder": decoder, "bounds": False, "jobs": 1}
            seconds, _ = best_time(
                partial(salexp.run, study, stop={"max_errors": None, "max_trials": trials}), 2
            )
            yield Line(
                f"a trial of {decoder}, product, k=2, n={n}, d={d}", "", "", duration(seconds / trials)
            )
    for n, d in ((70, 18), (3000, 2500)):
        x, y = genotypes(n, d, 2)
        calls = {
            "salexp.decode on arrays": partial(salexp.decode, x, y, 2),
            "salexp.decode on data frames": partial(salexp.decode, pd.DataFrame(x), pd.DataFrame(y), 2),
            "the selector's fit": partial(
                salexp.SalientSubsetSelector().fit, np.vstack([x, y]), [1] * n + [0] * n
            ),
        }
        for name, call in calls.items():
            yield Line(f"{name}, k=2, {n} rows a class, d={d}", "", "", duration(best_time(call)[0]))
    for cells in (2, 400):
        seconds, frame = best_time(partial(salexp.run, n=range(1, cells // 2 + 1), stop={"max_trials": 100}))
        yield Line(f"salexp.run, {cells} cells of 100 trials", "", "", duration(seconds))
        yield Line("salexp.plot of them", "", "", duration(best_time(partial(salexp.plot, frame))[0]))
