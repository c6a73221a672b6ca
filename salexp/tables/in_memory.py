"""The ways in from arrays and data frames."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from salexp.errors import InputError
from salexp.tables.arrays import as_table, spelling
from salexp.tables.coding import code
from salexp.tables.dataset import Coding, Dataset
from salexp.tables.decimals import code_by_meaning
from salexp.tables.frames import is_frame
from salexp.tables.labels import find_label, split_classes
from salexp.tables.loading import code_together
from salexp.tables.missing_codes import without_declared
from salexp.tables.names import counted, folded
from salexp.tables.table import Table

_DEFAULT_CODING = Coding()
_TRUTHS = {"true": "1", "false": "0"}


def from_arrays(x: ArrayLike, y: ArrayLike, *, coding: Coding = _DEFAULT_CODING) -> Dataset:
    """Code the rows of P and of Q. Two data frames are matched by name, and anything else by position.

    Parameters
    ----------
    x, y
        The rows of P and of Q: arrays, sparse matrices, nested lists or data frames.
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
        p, q = p.renamed(names), q.renamed(names)
    return code_together(p, q, ("x", "y"), coding, decimal=None)


def from_labelled(
    rows: ArrayLike, *, label: Any = None, positive: Any = None, coding: Coding = _DEFAULT_CODING
) -> Dataset:
    """Code one table that has a label column, by the rules for a file.

    Parameters
    ----------
    rows
        A data frame, an array, a sparse matrix or a nested list.
    label
        The name or number of the column that holds the classes. By default, one with a name such as `class`.
    positive
        The label's value in P. By default a word such as `case`, or else the later value.
    coding
        How columns become symbols.

    Examples
    --------
    >>> data = from_labelled([["AA", False], ["AG", True]], label=1, positive=False)
    >>> data.classes, data.p.tolist()
    (('0', '1'), [[0]])
    """
    if np.iterable(label) and not isinstance(label, str | tuple):
        raise InputError("label= is the name of a column of the table; put the labels into it as one")

    def code_labelled(table: Table) -> Dataset:
        column = find_label(table, None if label is None else str(label))
        table, n_p, classes = split_classes(table, column, _as_in(table, column, positive))
        return code(table, n_p, classes, coding, column)

    return code_by_meaning(without_declared(as_table(rows, "the table"), coding.na), [0], None, code_labelled)


def from_rows(rows: ArrayLike, in_p: np.ndarray, *, coding: Coding = _DEFAULT_CODING) -> Dataset:
    """Code one table whose labels are kept apart from it, as scikit-learn keeps them.

    Parameters
    ----------
    rows
        A data frame, an array, a sparse matrix or a nested list.
    in_p
        For each row, whether it is P's.
    coding
        How columns become symbols.

    Examples
    --------
    >>> from_rows([[5], [7], [7]], np.array([False, True, True])).p.tolist()
    [[1], [1]]
    """
    table = as_table(rows, "X")
    p, q = (replace(table, cells=table.cells[own]) for own in (in_p, ~in_p))
    return code_together(p, q, ("P", "Q"), coding, decimal=None)


def _as_in(table: Table, column: int, value: object) -> str | None:
    """`value` as the column holds it. There true may be a word, or 1, as a Boolean column makes it."""
    if value is None:
        return None
    held = set(map(table.values.show, np.unique(table.cells[:, column]).tolist()))
    if (truth := folded(str(value))) in _TRUTHS:
        return truth if truth in held else _TRUTHS[truth]
    return spelling(value)
