"""Two classes of coded rows, and the choices that a user has in coding them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from salexp._util.parameters import Names, Within, convert

MAX_SYMBOLS = 255


@dataclass(frozen=True)
class Dataset:
    """The rows of P and of Q, as uint8 codes [rows, columns]. Every code below a column's alphabet occurs."""

    p: np.ndarray
    q: np.ndarray
    names: tuple[str, ...]
    positions: tuple[int, ...]  # of each column in the input table
    symbols: Sequence[tuple[str, ...]]  # for each column, what its codes stand for
    alphabets: np.ndarray
    classes: tuple[str, str]  # what the user calls P and Q
    notes: tuple[str, ...]  # one line for each kind of decision, with its override


@dataclass(frozen=True, kw_only=True)
class Coding:
    """How columns become symbols.

    Attributes
    ----------
    bins
        The number of quantile ranges that a continuous column is cut into.
    include
        Columns that are candidates whatever they look like, with a symbol for each value.
    exclude
        Columns to leave out.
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
