"""Leaving out SNPs that are too rare, and columns that are too often missing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from salexp._util.parameters import Fraction, Within, convert, show
from salexp.errors import InputError
from salexp.tables.calls import MISSING_CALL
from salexp.tables.dataset import Coding, Dataset
from salexp.tables.names import counted, folded, listed

Frequency = Annotated[float, Within(0, 0.5)]
_PLACES = {"0": 0, "1": 1, "2": 2, "missing": MISSING_CALL}


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which columns to keep, judged on the rows that are analysed. None keeps all.

    Parameters
    ----------
    maf
        The least frequency of the rarer allele, for columns of the calls 0, 1 and 2.
    max_missing
        The largest share of the rows that may lack a value.

    Examples
    --------
    >>> Filters(maf="0.05")
    Filters(maf=0.05, max_missing=None)
    """

    maf: float | None = None
    max_missing: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "maf", convert("maf", self.maf, Frequency | None))
        object.__setattr__(self, "max_missing", convert("max_missing", self.max_missing, Fraction | None))

    def failing(self, counts: np.ndarray) -> np.ndarray:
        """From ``counts[call, column]``: the columns too often missing, and the others that are too rare."""
        called, copies = counts[:MISSING_CALL].sum(axis=0), counts[1] + 2 * counts[2]
        most = 1 if self.max_missing is None else self.max_missing
        is_gappy = counts[MISSING_CALL] / counts.sum(axis=0) > most
        is_rare = np.minimum(copies, 2 * called - copies) / np.maximum(2 * called, 1) < (self.maf or 0)
        return np.array([is_gappy, is_rare & ~is_gappy])

    def notes(self, names: Sequence[str], fails: np.ndarray) -> list[str]:
        """A line for each filter that was asked for, given the columns that it leaves out."""
        notes = []
        for key, is_out in zip(("max_missing", "maf"), fails, strict=True):
            if (limit := getattr(self, key)) is not None:
                gone = [names[column] for column in np.flatnonzero(is_out).tolist()]
                which = f": {listed(gone)}" if gone else ""
                notes.append(
                    f"left out {len(gone)} of {counted(len(names), 'column')} by {key}={show(limit)}{which}"
                )
        if fails.any(axis=0).all():
            raise InputError("; ".join(["there is no column left to search", *notes]))
        return notes


def filtered(data: Dataset, filters: Filters, coding: Coding) -> Dataset:
    """A table that has been coded, less the columns that fail. Those in `include` stay."""
    if filters == Filters():
        return data
    counts, is_genotype = np.zeros((MISSING_CALL + 1, len(data.names)), int), np.zeros(len(data.names), bool)
    for column, of_symbols in enumerate(data.symbol_counts().T.tolist()):
        symbols = data.symbols[column]
        is_genotype[column] = all(symbol in _PLACES for symbol in symbols)
        for symbol, rows in zip(symbols, of_symbols, strict=False):
            counts[_PLACES.get(symbol, 0), column] += rows
    if filters.maf is not None and not is_genotype.any():
        raise InputError(f"maf={show(filters.maf)} needs columns of the calls 0, 1 and 2, but there are none")
    included = set(map(folded, coding.include))
    fails = filters.failing(counts) & [folded(name) not in included for name in data.names]
    fails[1] &= is_genotype
    notes = filters.notes(data.names, fails)
    return replace(data.only(np.flatnonzero(~fails.any(axis=0))), notes=(*data.notes, *notes))
