"""`decode` on PLINK's .bed, at the size of a genome."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from experiments.benchmarks import measuring
from experiments.benchmarks.measuring import Line, duration

ROWS, PAIR = 2000, (123, 234)
_SNPS_AT_ONCE = 5000


def write_genome(stem: Path, snps: int, missing: float = 0.01) -> None:
    """Noise with that share of calls missing. Most cases are heterozygous at just one SNP of `PAIR`."""
    rng = np.random.default_rng(0)
    with stem.with_suffix(".bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for first in range(0, snps, _SNPS_AT_ONCE):
            frequencies = rng.integers(5, 128, (min(_SNPS_AT_ONCE, snps - first), 1))
            alleles = rng.integers(0, 256, (2, len(frequencies), ROWS), np.uint8) < frequencies
            calls = alleles.sum(axis=0, dtype=np.uint8)
            if first == 0:
                calls[list(PAIR)] = one, other = rng.binomial(2, 0.5, (2, ROWS))
                is_case = rng.random(ROWS) < np.where((one == 1) ^ (other == 1), 0.63, 0.37)
            bits = np.array([3, 2, 0], np.uint8)[calls]
            bits.flat[rng.integers(0, bits.size, round(bits.size * missing))] = 1
            bed.write((bits[:, ::4] | bits[:, 1::4] << 2 | bits[:, 2::4] << 4 | bits[:, 3::4] << 6).tobytes())
    bim = (f"{1 + 22 * snp // snps} rs{snp} 0 {5000 * snp} A G\n" for snp in range(snps))
    stem.with_suffix(".bim").write_text("".join(bim))
    stem.with_suffix(".fam").write_text(
        "".join(f"0 {i} 0 0 {1 + i % 2} {1 + case}\n" for i, case in enumerate(is_case))
    )


def genomes() -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        write_genome(Path(folder, "study"), _SNPS_AT_ONCE)
        measuring.salexp("decode data=study.bed k=1", Path(folder))  # to compile
        for snps, k, target in ((50_000, 1, ""), (500_000, 1, "10 s, 1000 MB"), (100_000, 2, "")):
            write_genome(Path(folder, "study"), snps)
            run = measuring.salexp(f"decode data=study.bed k={k} format=json", Path(folder))
            found = json.loads(run.output)["supported"] == [f"rs{snp}" for snp in PAIR] if k == 2 else None
            work = f"`decode k={k}` on a .bed of {ROWS} rows and {snps} SNPs ({run.megabytes:.0f} MB)"
            yield Line(work, "", "", duration(run.seconds), None, target, found)
