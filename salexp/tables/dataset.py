"""Two classes of coded rows, and the choices that a user has in reading and coding them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from salexp._util.parameters import Index, Names, Within, convert, show
from salexp.errors import InputError

MAX_SYMBOLS = 255
SEPARATOR_NAMES = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_SEPARATOR_SPELLINGS = SEPARATOR_NAMES | {"\\t": "\t", "bar": "|", "spaces": " ", "whitespace": " "}
_DECIMAL_SPELLINGS = {".": ".", "point": ".", "dot": ".", "period": ".", ",": ",", "comma": ","}


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Two classes of rows, with each candidate column coded as 0, 1, ….

    Attributes
    ----------
    p, q
        The rows of P and of Q, as uint8 codes [rows, columns].
    names
        The name of each column.
    positions
        The position of each column in the input table.
    symbols
        For each column, what its codes stand for.
    alphabets
        The number of symbols in each column. Every code below it occurs.
    classes
        What the user calls P and Q.
    notes
        One line for each kind of automatic decision, with its override.
    """

    p: np.ndarray
    q: np.ndarray
    names: tuple[str, ...]
    positions: tuple[int, ...]
    symbols: Sequence[tuple[str, ...]]
    alphabets: np.ndarray
    classes: tuple[str, str]
    notes: tuple[str, ...]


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

    Examples
    --------
    >>> Coding(bins=4, exclude=["age"])
    Coding(bins=4, include=(), exclude=('age',))
    """

    bins: int = 3
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # One symbol is kept free for missing values.
        bins = convert("bins", self.bins, Annotated[int, Within(2, MAX_SYMBOLS - 1)])
        object.__setattr__(self, "bins", bins)
        for key in ("include", "exclude"):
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
