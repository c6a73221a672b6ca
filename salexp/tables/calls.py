"""Genotype codes that stay in their .bed: a byte for each would take more memory than the whole search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from salexp.tables.bed import BedFile, Sites
from salexp.tables.values import CellValues

CALL_VALUES = CellValues(numbers=np.arange(3.0))
MISSING_CALL = CALL_VALUES.missing  # its place among the counts of a SNP, after those of 0, 1 and 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Calls:
    """Stands for one class's uint8 codes ``[row, column]``, which `np.asarray` reads.

    A column's codes number the calls that either class shows, and the next is for a missing one.
    """

    bed: BedFile
    rows: np.ndarray  # the line of the .fam of each
    snps: np.ndarray  # the line of the .bim of each column
    is_shown: np.ndarray  # [call, column], for the calls 0, 1 and 2
    counts: np.ndarray  # [call, column]: this class's rows with 0, 1, 2 and a missing call

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, columns: np.ndarray, axis: int) -> Calls:
        """Those columns, still unread."""
        if axis != 1:
            raise NotImplementedError("only columns can be taken")
        return replace(
            self, snps=self.snps[columns], is_shown=self.is_shown[:, columns], counts=self.counts[:, columns]
        )

    def __array__(self, dtype: None = None, copy: bool | None = None) -> np.ndarray:
        return self._read(self.rows)

    def read_with(self, other: Calls) -> np.ndarray:
        """These rows above the other class's, in one pass over the file."""
        return self._read(np.concatenate([self.rows, other.rows]))

    def _read(self, rows: np.ndarray) -> np.ndarray:
        codes = self.bed.read(rows, self.snps)
        for call in (1, 0):
            if not self.is_shown[call].all():
                codes -= (codes > call) & ~self.is_shown[call]
        return np.minimum(codes, self.is_shown.sum(axis=0, dtype=np.uint8), out=codes)

    def symbol_counts(self) -> np.ndarray:
        """The rows with each code, as ``[code, column]``."""
        is_absent = np.vstack([~self.is_shown, np.zeros(len(self.snps), bool)])
        return np.take_along_axis(self.counts, np.argsort(is_absent, axis=0, kind="stable"), axis=0)


@dataclass(frozen=True, eq=False, kw_only=True)
class GenotypeSymbols(Sequence[tuple[str, ...]]):
    """Each column's genotypes as text, such as A/G, made on demand."""

    sites: Sites
    snps: np.ndarray
    is_shown: np.ndarray  # [call, column], the missing call included

    def __len__(self) -> int:
        return len(self.snps)

    def __getitem__(self, column: int) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(
            "missing" if call == MISSING_CALL else self.sites.genotype(self.snps[column], call)
            for call in np.flatnonzero(self.is_shown[:, column]).tolist()
        )
