"""A user's table before any decision about its columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from salexp.errors import InputError
from salexp.tables.names import listed
from salexp.tables.values import CellValues

# What a frame can say of a column, and a file cannot. A category is never cut, and a time is in days.
ColumnType = Literal["category", "date", "span"]


@dataclass(frozen=True, kw_only=True)
class Table:
    """Cells hold ranks, so that work on them is on small integers and not on text."""

    source: str  # what messages call the table
    names: tuple[str, ...]
    cells: np.ndarray  # [rows, columns], ranks in `values`
    values: CellValues
    types: Mapping[str, ColumnType] = field(default_factory=dict)  # by name, of the columns that have one
    has_semicolons: bool = False  # as its separator, which hints at decimal commas
    notes: tuple[str, ...] = ()  # the decisions made so far

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(f"{self.source} has duplicate column names: {listed(repeated)}. Rename them")

    def has_type(self, *types: ColumnType) -> np.ndarray:
        """For each column, whether it has one of those types."""
        if not self.types:
            return np.zeros(len(self.names), bool)
        return np.array([self.types.get(name) in types for name in self.names])

    def renamed(self, names: tuple[str, ...]) -> Table:
        """The same columns under other names."""
        pairs = zip(self.names, names, strict=True)
        return replace(
            self, names=names, types={new: self.types[old] for old, new in pairs if old in self.types}
        )


def joined(tables: Sequence[Table], names: tuple[str, ...], axis: int) -> Table:
    """One table from several: each below the last (axis 0), or beside it (axis 1)."""
    words = dict.fromkeys(word for table in tables for word in table.values.words)
    numbers = np.unique(np.concatenate([table.values.numbers for table in tables]))
    shared = CellValues(numbers=numbers, words=tuple(words))
    rank_of = {word: rank for rank, word in enumerate(words, len(numbers))}

    def cells_of(table: Table) -> np.ndarray:
        if (table.values.missing, table.values.words) == (shared.missing, shared.words):
            return table.cells
        others = [*(rank_of[word] for word in table.values.words), shared.missing]
        ranks = np.append(np.searchsorted(numbers, table.values.numbers), others)
        return ranks.astype(np.min_scalar_type(shared.missing))[table.cells]

    return Table(
        source=tables[0].source,
        names=names,
        cells=np.concatenate([cells_of(table) for table in tables], axis),
        values=shared,
        types={name: own for table in tables for name, own in table.types.items()},
        has_semicolons=any(table.has_semicolons for table in tables),
        notes=tuple(note for table in tables for note in table.notes),
    )
