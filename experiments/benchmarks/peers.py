"""One search against other exhaustive programs, on one core.

A peer's time is its run less a run that reads the same file and searches next to nothing. Ours is the whole
of `salexp.decode` on arrays, coding and packing included.
"""

import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import salexp
from experiments.benchmarks.measuring import Line, best_time, race
from experiments.benchmarks.processors import goal
from salexp.tables.loading import load_labelled

# k, rows a class, columns, goals. Fiuncho misreads classes whose size is a multiple of 64.
FIUNCHO = [
    (3, 120, 500, (12, 30)),
    (3, 1000, 500, (12, 20)),
    (3, 4090, 500, (12, 14)),
    (4, 1000, 120, (8, 12)),
]


def genotypes(n: int, d: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Ternary noise, in which k columns of most cases sum to 0 mod 3."""
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 3, (2, n, d), np.uint8)
    *others, last = rng.choice(d, k, replace=False)
    x[: 4 * n // 5, last] = -x[: 4 * n // 5, others].sum(axis=1, dtype=int) % 3
    return x, y


def _write_tped(stem: Path, x: np.ndarray, y: np.ndarray) -> None:
    calls = np.array(["A A", "A C", "C C"])[np.vstack([x, y]).T]
    stem.with_suffix(".tped").write_text(
        "".join(f"1 s{j} 0 {j + 1} {' '.join(row)}\n" for j, row in enumerate(calls))
    )
    phenotypes = [2] * len(x) + [1] * len(y)
    stem.with_suffix(".tfam").write_text("".join(f"i{i} i{i} 0 0 0 {p}\n" for i, p in enumerate(phenotypes)))


def _seconds(command: str, folder: str, repeats: int = 2) -> float:
    # One MPI process needs no network and no daemon.
    environment = os.environ | {"OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1"}
    run = partial(
        subprocess.run, command.split(), cwd=folder, env=environment, check=True, capture_output=True
    )
    return best_time(run, repeats)[0]


def fiuncho(program: Path | None) -> Iterator[Line]:
    if program is None:
        yield Line("skipped: give its path with --fiuncho", "Fiuncho", "", "")
        return
    for k, n, d, goals in FIUNCHO:
        x, y = genotypes(n, d, k)
        with tempfile.TemporaryDirectory() as folder:
            _write_tped(Path(folder, "data"), x, y)
            command = f"{program.resolve()} -t 1 -n 10 data.tped data.tfam best.txt -o"
            theirs = -_seconds(f"{command} 2", folder) + _seconds(f"{command} {k}", folder)
            *columns, score = Path(folder, "best.txt").read_text().splitlines()[0].split()
        ours, best = best_time(partial(salexp.decode, x, y, k), 7)
        agrees = best.subset == tuple(map(int, columns)) and math.isclose(
            best.score, float(score), rel_tol=1e-3
        )
        work, sets = f"one search, k={k}, ternary, {n} rows a class, d={d}; each set", math.comb(d, k)
        yield race(work, "Fiuncho", theirs / sets, ours / sets, goal(*goals), agrees)


def plink(bed: Path | None) -> Iterator[Line]:
    if (program := shutil.which("plink1.9")) is None:
        yield Line("skipped: plink1.9 is not installed", "PLINK 1.9", "", "")
        return
    n, d = 1000, 6000
    x, y = genotypes(n, d, 2)
    # Writing out fewer pairs makes it quicker.
    common = f"{program} --allow-no-sex --threads 1 --memory 2000 --out data"
    search = "--fast-epistasis boost --epi1 1e-12 --epi2 1e-12"

    def plink_seconds(stem: Path, folder: str) -> float:
        own = f"{common} --bfile {stem}"
        return _seconds(f"{own} {search}", folder) - _seconds(f"{own} --freq", folder)

    with tempfile.TemporaryDirectory() as folder:
        _write_tped(Path(folder, "data"), x, y)
        _seconds(f"{common} --tfile data --make-bed", folder, 1)
        theirs = plink_seconds(Path("data"), folder)
        pairs = [line.split() for line in Path(folder, "data.epi.cc").read_text().splitlines()[1:]]
        _, first, _, second, *_ = max(pairs, key=lambda pair: float(pair[4]))
        ours, best = best_time(partial(salexp.decode, x, y, 2), 7)
        work, sets = f"one search, k=2, ternary, {n} rows a class, d={d}; each set", math.comb(d, 2)
        agrees = best.subset == (int(first[1:]), int(second[1:]))
        yield race(work, "PLINK 1.9", theirs / sets, ours / sets, "", agrees)
        if bed:
            # PLINK tests only the interaction, so its best pair need not be ours.
            theirs = plink_seconds(bed.resolve().with_suffix(""), folder)
            data = load_labelled(str(bed))
            ours, _ = best_time(partial(salexp.decode, np.asarray(data.p), np.asarray(data.q), 2), 7)
            yield race(f"one search, k=2, {bed.name}", "PLINK 1.9", theirs, ours, goal(25, 40))
