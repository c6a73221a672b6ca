"""A user's table before any decision about its columns, and finding columns by name."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from salexp.errors import InputError
from salexp.tables.values import Values, tidy

ROW_NAMES = "row names"  # the name given to a first column that has none


@dataclass(frozen=True)
class Table:
    """Cells [rows, columns] hold ranks in `values`, so work on cells is on small integers and not on text."""

    source: str
    names: tuple[str, ...]
    cells: np.ndarray
    values: Values
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(f"{self.source} has duplicate column names: {some(repeated)}. Rename them")


def with_shared_values(tables: Sequence[Table]) -> list[Table]:
    """The same tables, in which equal ranks now mean equal values."""
    shared = Values(
        np.unique(np.concatenate([table.values.numbers for table in tables])),
        tuple(sorted({word for table in tables for word in table.values.words})),
    )

    def ranked(table: Table) -> np.ndarray:
        if table.values.missing == shared.missing:
            return table.cells
        return shared.ranks(table.values.numbers, table.values.words)[table.cells]

    return [replace(table, cells=ranked(table), values=shared) for table in tables]


def loosely(name: str) -> str:
    return tidy(name).casefold()


def find(key: str, wanted: Iterable[str], names: Sequence[str]) -> list[int]:
    """The positions of the columns given as `key`. Letter case matters only if it tells names apart."""
    wanted = list(wanted)
    exact = {name: position for position, name in enumerate(names)} if wanted else {}
    return [exact[name] if name in exact else _find_loosely(key, name, names) for name in wanted]


def _find_loosely(key: str, name: str, names: Sequence[str]) -> int:
    loose = [loosely(each) for each in names]
    if loose.count(loosely(name)) == 1:
        return loose.index(loosely(name))
    close = difflib.get_close_matches(loosely(name), set(loose), n=4)
    near = [each for match in close for each, form in zip(names, loose, strict=True) if form == match]
    hint = f"Did you mean {some(near)}?" if near else f"The columns are {some(names, 12)}"
    raise InputError(f"{key}={name}: there is no such column. {hint}")


def some(items: Iterable[object], most: int = 4) -> str:
    """The first few items on one line, and how many more there are."""
    texts = [str(item) for item in items]
    shown = ", ".join(" ".join(text.split())[:60] for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
