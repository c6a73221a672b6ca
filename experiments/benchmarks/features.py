"""`decode` beyond a plain search, and `method=conditional`: by command and by call, small and large."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import salexp
from experiments.benchmarks import measuring
from experiments.benchmarks.genomes import ROWS, write_genome
from experiments.benchmarks.measuring import Line, best_time, duration, race

DECODINGS = {
    "pairs": {"k": 2},
    "stepwise": {},
    "pairs given sex": {"k": 2, "given": "SEX"},
    "pairs, up to 999 permutations": {"k": 2, "permutations": 999},
}
CONDITIONAL = [{"k": 2, "d": 1e3, "n": 350}, {"k": 3, "d": 1e100, "n": 11000}]


def _both_ways(work: str, verb: str, keys: dict[str, object], folder: str) -> Iterator[Line]:
    call = partial(getattr(salexp, verb), **keys)
    yield Line(f"{work}, from Python", "", "", duration(best_time(call, 2)[0]))
    run = measuring.salexp(" ".join([verb, *(f"{key}={value}" for key, value in keys.items())]), Path(folder))
    yield Line(f"{work}, by command ({run.megabytes:.0f} MB)", "", "", duration(run.seconds))


def features() -> Iterator[Line]:
    common = {"jobs": 1, "plot": False}
    with tempfile.TemporaryDirectory() as folder:
        for snps, missing in ((300, 0.01), (10_000, 0), (10_000, 0.01)):
            write_genome(Path(folder, "study"), snps, missing)
            for name, keys in DECODINGS.items():
                if snps < 1000 or "permutations" not in keys:
                    work = f"{name}, .bed of {ROWS} rows and {snps} SNPs, {missing:.0%} missing"
                    own = {"data": f"{folder}/study.bed", "permutations": 0, **keys, **common}
                    yield from _both_ways(work, "decode", own, folder)
        for cell in CONDITIONAL:
            work = "conditional, parity, " + ", ".join(f"{key}={value:g}" for key, value in cell.items())
            own = {"method": "conditional", "family": "parity", "decoder": "mld", **cell, **common}
            yield from _both_ways(work, "run", own, folder)


def missing() -> Iterator[Line]:
    """The same genotypes, as floats, with 1% of them blanked and with none."""
    rng = np.random.default_rng(0)
    for k, n, d in ((2, 300, 8000), (2, 1000, 12_000), (3, 1000, 400)):
        whole = rng.binomial(2, rng.uniform(0.05, 0.5, d), (2, n, d)).astype(np.float32)
        blanked = np.where(rng.random(whole.shape) < 0.01, np.float32(np.nan), whole)
        seconds = measuring.best_times([partial(salexp.decode, *rows, k) for rows in (blanked, whole)], 5)
        yield race(f"k={k}, {n} rows a class, d={d}, none missing", "1% missing", *seconds, "≤ 1.8")
