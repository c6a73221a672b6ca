"""Two classes of coded rows, and the choices that a user has in reading and coding them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from salexp._util.numerics import column_counts
from salexp._util.parameters import Index, Names, Within, convert, show
from salexp.errors import InputError
from salexp.tables.bed import Sites
from salexp.tables.calls import Calls
from salexp.tables.names import listed

MAX_SYMBOLS = 255
Missing = Literal["ignore", "symbol"]
SEPARATOR_NAMES = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_SEPARATOR_SPELLINGS = SEPARATOR_NAMES | {"\\t": "\t", "bar": "|", "spaces": " ", "whitespace": " "}
_DECIMAL_SPELLINGS = {".": ".", "point": ".", "dot": ".", "period": ".", ",": ",", "comma": ","}
_CELLS_IN_A_SLICE = 1 << 21


def column_slices(rows: int, columns: int) -> Iterator[slice]:
    """The columns in multiples of 64, whose codes fit the processor's cache."""
    step = 64 * (max(_CELLS_IN_A_SLICE // rows // 64, 3) | 1)  # rows a power of two apart evict each other
    return (slice(first, first + step) for first in range(0, columns, step))


@dataclass(frozen=True, eq=False)
class _Chosen(Sequence[tuple[str, ...]]):
    """The symbols of some columns, still made only on demand."""

    symbols: Sequence[tuple[str, ...]]
    columns: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, index: int) -> tuple[str, ...]:  # type: ignore[override]
        return self.symbols[int(self.columns[index])]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Two classes of rows, with each candidate column coded as 0, 1, ….

    Attributes
    ----------
    p, q
        The rows of P and of Q, as uint8 codes [rows, columns]. Those of a .bed are read on demand, so use
        `codes` for some columns, and `np.asarray` for all.
    names
        The name of each column.
    positions
        The position of each column in the input table.
    symbols
        For each column, what its codes stand for.
    alphabets
        The number of symbols in each column. Every code below it occurs.
    has_missing
        For each column, whether its last symbol stands for a missing value that is to be ignored.
    given
        The names of the columns to condition on.
    strata
        For each row, P's first, the number of its cell of those columns; 0 if there are none.
    classes
        What the user calls P and Q.
    class_names
        The same for a reader, to whom a bare 1 or 0 says little.
    notes
        One line for each kind of automatic decision, with its override.
    sites
        For a .bed, all its SNPs, among which `positions` counts.
    """

    p: np.ndarray | Calls
    q: np.ndarray | Calls
    names: tuple[str, ...]
    positions: tuple[int, ...]
    symbols: Sequence[tuple[str, ...]]
    alphabets: np.ndarray
    has_missing: np.ndarray
    given: tuple[str, ...]
    strata: np.ndarray
    classes: tuple[str, str]
    class_names: tuple[str, str]
    notes: tuple[str, ...]
    sites: Sites | None = None

    @property
    def in_p(self) -> np.ndarray:
        """For each row, P's first, whether it is P's."""
        return np.arange(len(self.strata)) < len(self.p)

    @property
    def observed(self) -> np.ndarray:
        """The number of symbols in each column, less one that is ignored."""
        return self.alphabets - self.has_missing

    def codes(self, columns: Sequence[int] | np.ndarray) -> np.ndarray:
        """Those columns of all the rows, P's first."""
        p, q = (rows.take(np.asarray(columns, int), axis=1) for rows in (self.p, self.q))
        return p.read_with(q) if isinstance(p, Calls) and isinstance(q, Calls) else np.concatenate([p, q])

    def symbol_counts(self) -> np.ndarray:
        """The rows that show each code, as ``[code, column]``."""
        counts = np.zeros((self.alphabets.max(), len(self.names)), int)
        for rows in (self.p, self.q):
            if isinstance(rows, Calls):
                counts += rows.symbol_counts()[: len(counts)]
                continue
            for symbol in range(len(counts)):
                live = np.flatnonzero(self.alphabets > symbol)
                shown = (rows if 2 * len(live) > rows.shape[1] else rows[:, live]) == symbol
                totals = column_counts(shown)
                counts[symbol, live] += totals[live] if len(totals) > len(live) else totals
        return counts

    def only(self, columns: np.ndarray) -> Dataset:
        """The same rows, with fewer candidates."""
        if len(columns) == len(self.names):
            return self
        return replace(
            self,
            p=self.p.take(columns, axis=1),
            q=self.q.take(columns, axis=1),
            names=tuple(self.names[column] for column in columns),
            positions=tuple(self.positions[column] for column in columns),
            symbols=_Chosen(self.symbols, columns),
            alphabets=self.alphabets[columns],
            has_missing=self.has_missing[columns],
        )

    def varying(self) -> Dataset:
        """Without its constant columns, which tell nothing but would fill a place in a set for free."""
        constant = [self.names[column] for column in np.flatnonzero(self.observed < 2)]
        if not constant:
            return self
        note = f"left out {listed(constant)} (constant)"
        if len(constant) == len(self.names):
            raise InputError("; ".join(["there is no column left to search", *self.notes, note]))
        return replace(self.only(np.flatnonzero(self.observed > 1)), notes=(*self.notes, note))

    def is_complete(self, columns: Sequence[int]) -> np.ndarray:
        """For each row, whether it has a value in all of those columns."""
        return np.asarray((self.codes(columns) < self.observed[list(columns)]).all(axis=1))


@dataclass(frozen=True, kw_only=True)
class Coding:
    """How columns become symbols.

    Parameters
    ----------
    bins
        The number of quantile ranges that a continuous column is cut into.
    include
        Columns that are candidates whatever they look like, with a symbol for each value.
    exclude
        Columns to leave out.
    given
        Columns to condition on. They are not candidates.
    cut
        Those of them that are measurements whatever they look like, and so are cut into ranges.
    missing
        Whether a missing value is no evidence (`ignore`), or a `symbol` like any other.
    na
        Further codes for a missing value, in every column.

    Examples
    --------
    >>> Coding(bins=4, exclude=["age"])
    Coding(bins=4, include=(), exclude=('age',), given=(), cut=(), missing='ignore', na=())
    """

    bins: int = 3
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    cut: tuple[str, ...] = ()
    missing: Missing = "ignore"
    na: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # One symbol is kept free for missing values.
        bins = convert("bins", self.bins, Annotated[int, Within(2, MAX_SYMBOLS - 1)])
        object.__setattr__(self, "bins", bins)
        convert("missing", self.missing, Missing)
        for key in ("include", "exclude", "given", "cut", "na"):
            object.__setattr__(self, key, convert(key, getattr(self, key), Names))


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    """How a text file is written. Whatever is None is found from the file.

    Parameters
    ----------
    sep
        The separator: `tab`, `comma`, `semicolon`, `pipe`, `space` (any run of spaces), or the character.
    decimal
        The decimal mark: `point` or `comma`, or the character itself.
    skip
        The number of lines above the header, blank ones included.

    Examples
    --------
    >>> FileFormat(sep="semicolon", decimal="comma", skip=2)
    FileFormat(sep=';', decimal=',', skip=2)
    """

    sep: str | None = None
    decimal: str | None = None
    skip: int | None = None

    def __post_init__(self) -> None:
        if self.sep is not None:
            sep = _SEPARATOR_SPELLINGS.get(str(self.sep).lower(), str(self.sep))
            if len(sep) != 1 or not sep.isascii() or sep.isalnum() or sep in '"\r\n\0':
                raise InputError(
                    f"sep={show(self.sep)} must be {', '.join(SEPARATOR_NAMES)}, "
                    "or one ASCII character that is not a letter, a digit, a quote or a line end"
                )
            object.__setattr__(self, "sep", sep)
        if self.decimal is not None:
            decimal = _DECIMAL_SPELLINGS.get(str(self.decimal).lower())
            if decimal is None:
                raise InputError(f"decimal={show(self.decimal)} must be point or comma")
            object.__setattr__(self, "decimal", decimal)
        if self.skip is not None:
            object.__setattr__(self, "skip", convert("skip", self.skip, Index))
