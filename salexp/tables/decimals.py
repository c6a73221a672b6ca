"""From spellings to values, with each column's decimal mark judged by that column alone.

Only numbers like 1,234 and 1.234 can be read with either mark. They follow their column's other numbers.
Where those do not settle it, the table is coded both ways, and the two results must agree.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from salexp.errors import InputError
from salexp.tables.dataset import Dataset
from salexp.tables.names import listed
from salexp.tables.table import Table
from salexp.tables.values import meaning, ranked

# How a number is written, as bits, so that a column's notations are their union.
_NO_MARK = 1  # 12
_POINT = 2  # 1.5
_COMMA = 4  # 1,5
_POINT_OR_GROUP = 8  # 1.234
_COMMA_OR_GROUP = 16  # 1,234
_AMBIGUOUS = _POINT_OR_GROUP | _COMMA_OR_GROUP
_ONE_GROUP = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_REMEDY = "give decimal=point or decimal=comma for a file, or write the numbers as 1234.5"


def code_by_meaning(
    table: Table, starts: list[int], decimal: str | None, code: Callable[[Table], Dataset]
) -> Dataset:
    """Call `code` on the values that a table's text means. Its parts (files or arrays) begin at `starts`."""
    if not table.values.words:
        return code(table)
    readings = _Readings(table, starts, decimal)
    if decimal or not np.any(readings.notations & (_COMMA | _AMBIGUOUS)):
        return code(readings.usual)

    parts = np.split(readings.notations[table.cells], starts[1:])
    found = np.array([np.bitwise_or.reduce(part) for part in parts])
    reads_comma, is_in_doubt, notes = _decide(found, table)
    data = code(readings.with_commas(reads_comma))
    if is_in_doubt.any() and not _gives_same(data, code, readings.with_commas(reads_comma ^ is_in_doubt)):
        example = readings.example(is_in_doubt)
        raise InputError(
            f"nothing in column {_named(table, is_in_doubt)} shows whether {example} has decimals or "
            f"thousands, and the result depends on it; {_REMEDY}"
        )
    return replace(data, notes=(*data.notes, *notes))


class _Readings:
    """The ways to read a table that is still as it is spelled.

    Attributes
    ----------
    usual
        The table in which ambiguous numbers have the mark `decimal`, or else a point.
    notations
        For each rank of the table as it is spelled, how that number is written; 0 if it is no number.
    """

    def __init__(self, table: Table, starts: list[int], decimal: str | None) -> None:
        texts, numbers = table.values.words, table.values.numbers
        written = [_notation(text) for text in texts]
        marks = [decimal or (",." if notation == _COMMA else ".,") for notation in written]
        self._table, self._heights = table, np.diff([*starts, len(table.cells)])
        self._meanings = [*map(meaning, texts, marks, strict=True), None]
        values, ranks = ranked(numbers, self._meanings)
        self.usual = replace(table, values=values, cells=_reranked(table, ranks))
        self.notations = np.full(len(ranks), _NO_MARK, np.uint8)
        self.notations[len(numbers) : -1] = written
        self.notations[ranks >= len(values.numbers)] = 0

    def with_commas(self, is_meant: np.ndarray) -> Table:
        """The table in which the ambiguous numbers of these [parts, columns] have decimal commas."""
        if not is_meant.any():
            return self.usual
        spelled, is_reread = self._table, self._is_ambiguous(is_meant)
        reread, positions = np.unique(spelled.cells[is_reread], return_inverse=True)
        added = [meaning(spelled.values.show(rank), ",") for rank in reread.tolist()]
        values, ranks = ranked(spelled.values.numbers, self._meanings + added)
        cells = ranks[spelled.cells]
        cells[is_reread] = ranks[len(self.notations) :][positions]
        return replace(spelled, values=values, cells=cells)

    def example(self, is_meant: np.ndarray) -> str:
        """The first ambiguous number in these [parts, columns]."""
        return self._table.values.show(self._table.cells[self._is_ambiguous(is_meant)][0]).strip()

    def _is_ambiguous(self, is_meant: np.ndarray) -> np.ndarray:
        is_ambiguous = (self.notations & _AMBIGUOUS) > 0
        return np.repeat(is_meant, self._heights, axis=0) & is_ambiguous[self._table.cells]


def _reranked(table: Table, ranks: np.ndarray) -> np.ndarray:
    """`ranks[table.cells]`, without a look-up in a frame's numeric columns if their ranks stay."""
    numbers = len(table.values.numbers)
    if not numbers or ranks[numbers - 1] != numbers - 1:
        return ranks[table.cells]
    has_text = table.cells.max(axis=0) >= numbers
    cells = table.cells.astype(ranks.dtype)
    cells[:, has_text] = ranks[table.cells[:, has_text]]
    return cells


def _notation(text: str) -> int:
    """How a number is written. The last mark is the decimal one, unless it repeats."""
    if "," not in text and text[-4:].isdigit():  # the usual case, since a group has three digits
        return _POINT if "." in text else _NO_MARK
    text = unicodedata.normalize("NFKC", text)
    if _ONE_GROUP.fullmatch(text):
        return _COMMA_OR_GROUP if "," in text else _POINT_OR_GROUP
    if "," in text:
        return _COMMA if text.count(",") == 1 and text.rfind(",") > text.rfind(".") else _POINT
    if "." in text:
        return _POINT if text.count(".") == 1 else _COMMA
    return _NO_MARK


def _decide(found: np.ndarray, table: Table) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """From the notations in [parts, columns]: which to reread with commas, which are in doubt, and notes."""
    whole_column = np.bitwise_or.reduce(found)
    # Two files may differ in their mark, so one follows the other only if it shows none itself.
    shown = np.where(found & (_POINT | _COMMA), found, whole_column) & (_POINT | _COMMA)
    is_ambiguous = (found & _AMBIGUOUS) > 0
    is_open = is_ambiguous & ~np.isin(shown, (_POINT, _COMMA))
    has_commas = (found & _COMMA_OR_GROUP) > 0
    # Unless a comma or a semicolon hints otherwise, 1.234 is what it is in Python.
    is_in_doubt = is_open & (has_commas | table.has_semicolons)
    reads_comma = (shown == _COMMA) | (is_open & has_commas & table.has_semicolons)

    # That goes without saying, unless the other reading would reorder the column or suit its neighbours.
    is_notable = is_in_doubt | (is_open & ((whole_column != _POINT_OR_GROUP) | reads_comma.any()))
    readings = {
        "commas as decimal marks and points as thousands": reads_comma | ((found & _COMMA) > 0),
        "points as decimal marks and commas as thousands": ~reads_comma & (has_commas | is_notable),
    }
    notes = [
        f"read {reading} in {_named(table, is_meant)}; if that is wrong, {_REMEDY}"
        for reading, is_meant in readings.items()
        if is_meant.any()
    ]
    return reads_comma & is_ambiguous, is_in_doubt, notes


def _gives_same(data: Dataset, code: Callable[[Table], Dataset], table: Table) -> bool:
    with suppress(InputError):
        other = code(table)
        arrays = [(own.p, own.q, own.strata) for own in (other, data)]
        return other.names == data.names and all(map(np.array_equal, *arrays, strict=True))
    return False


def _named(table: Table, is_meant: np.ndarray) -> str:
    return listed(table.names[column] for column in np.flatnonzero(is_meant.any(axis=0)))
