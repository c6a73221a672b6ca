"""The ways in from arrays and data frames."""

from dataclasses import replace

from numpy.typing import ArrayLike

from salexp.errors import InputError
from salexp.tables.arrays import as_table, is_frame
from salexp.tables.dataset import Coding, Dataset
from salexp.tables.loading import code_together
from salexp.tables.names import counted

_DEFAULT_CODING = Coding()


def from_arrays(x: ArrayLike, y: ArrayLike, *, coding: Coding = _DEFAULT_CODING) -> Dataset:
    """Code the rows of P and of Q. Two data frames are matched by name, and anything else by position.

    Parameters
    ----------
    x, y
        The rows of P and of Q: arrays, nested lists or data frames.
    coding
        How columns become symbols.

    Examples
    --------
    >>> data = from_arrays([[5, "a"], [7, None]], [[7, "b"]])
    >>> data.p.tolist(), data.symbols[1]
    ([[0, 0], [1, 2]], ('a', 'b', 'missing'))
    """
    p, q = as_table(x, "x"), as_table(y, "y")
    if not (is_frame(x) and is_frame(y)):
        if len(p.names) != len(q.names):
            raise InputError(
                f"x has {counted(len(p.names), 'column')} and y has {len(q.names)}: "
                "each must hold the rows of one class, with the same columns"
            )
        names = q.names if is_frame(y) else p.names
        p, q = replace(p, names=names), replace(q, names=names)
    return code_together(p, q, ("x", "y"), coding, decimal=None)
