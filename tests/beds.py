"""Writing PLINK's files from their specification, for the tests to read."""

from pathlib import Path

import numpy as np

MISSING = 3  # among the calls 0, 1 and 2


def study(rows=61, snps=70, seed=0, missing=0.03):
    """Calls as [row, SNP], some of them rare, absent or constant, and each row's label of 1 or 2."""
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.choice([0, 0.03, 0.3, 0.5, 0.97], snps), (rows, snps))
    calls[:, 1] = 2 * rng.integers(0, 2, rows)
    calls[rng.random(calls.shape) < missing] = MISSING
    return calls, rng.permutation(rows) % 2 + 1


def write_bed(stem, calls, labels, ids=None, sites=None):
    """Person i is ``f{i // 6} p{i}``, and SNP j is ``rs{j}``."""
    rows, snps = calls.shape
    bits = np.pad(np.array([3, 2, 0, 1], np.uint8)[calls.T], [(0, 0), (0, -rows % 4)])
    packed = (bits.reshape(snps, -1, 4) << np.array([0, 2, 4, 6], np.uint8)).sum(axis=2, dtype=np.uint8)
    ids = ids or [f"rs{snp}" for snp in range(snps)]
    sites = sites or [(1 + snp // 40, 100 * snp + 100) for snp in range(snps)]
    bim = (
        f"{chromosome}\t{name}\t0\t{at}\tA\tG\n" for name, (chromosome, at) in zip(ids, sites, strict=True)
    )
    Path(f"{stem}.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    Path(f"{stem}.bim").write_text("".join(bim), "utf-8")
    Path(f"{stem}.fam").write_text("".join(f"{line}\n" for line in _people(labels)))
    return Path(f"{stem}.bed")


def write_raw(stem, calls, labels):
    """The same study as `--recode A` gives it, but for the alleles after the names."""
    header = " ".join(["FID IID PAT MAT SEX PHENOTYPE", *(f"rs{snp}" for snp in range(calls.shape[1]))])
    texts = np.array(["0", "1", "2", "NA"])[calls]
    lines = (" ".join([person, *own]) for person, own in zip(_people(labels), texts, strict=True))
    Path(f"{stem}.raw").write_text("\n".join([header, *lines]))
    return Path(f"{stem}.raw")


def _people(labels):
    return [f"f{row // 6} p{row} 0 0 {1 + row % 2} {label}" for row, label in enumerate(labels)]
