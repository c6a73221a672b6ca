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

# How a number is written, as bits, so that a column's notations are their union: 12, 1.5, 1,5, 1.234, 1,234.
_NO_MARK, _POINT, _COMMA, _POINT_OR_GROUP, _COMMA_OR_GROUP = 1, 2, 4, 8, 16
_AMBIGUOUS = _POINT_OR_GROUP | _COMMA_OR_GROUP
_ONE_GROUP = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_REMEDY = "give decimal=point or decimal=comma for a file, or write the numbers as 1234.5"


def code_by_meaning(
    table: Table, starts: list[int], decimal: str | None, code: Callable[[Table], Dataset]
) -> Dataset:
    """Call `code` on the values that a table's text means. Its files or arrays begin at the rows `starts`."""
    texts, numbers = table.values.words, table.values.numbers
    if not texts:
        return code(table)
    written = [_notation(text) for text in texts]
    marks = [decimal or (",." if notation == _COMMA else ".,") for notation in written]
    meanings = [*map(meaning, texts, marks), None]
    values, ranks = ranked(numbers, meanings)
    likely = replace(table, values=values, cells=ranks[table.cells])
    notations = np.full(len(ranks), _NO_MARK, np.uint8)
    notations[len(numbers) : -1] = written
    notations[ranks >= len(values.numbers)] = 0
    if decimal or not np.any(notations & (_COMMA | _AMBIGUOUS)):
        return code(likely)

    found = np.array([np.bitwise_or.reduce(part) for part in np.split(notations[table.cells], starts[1:])])
    reads_comma, is_in_doubt, notes = _decide(found, table)

    def with_commas(is_comma: np.ndarray) -> Table:
        """The table in which the ambiguous numbers of these [parts, columns] have decimal commas."""
        if not np.any(found[is_comma] & _AMBIGUOUS):
            return likely
        is_changed = np.repeat(is_comma, np.diff([*starts, len(table.cells)]), axis=0)
        is_changed &= (notations[table.cells] & _AMBIGUOUS) > 0
        changed, which = np.unique(table.cells[is_changed], return_inverse=True)
        values, new = ranked(numbers, meanings + [meaning(table.values.show(at), ",") for at in changed])
        cells = new[table.cells]
        cells[is_changed] = new[len(ranks) :][which]
        return replace(table, values=values, cells=cells)

    data = code(with_commas(reads_comma))
    if is_in_doubt.any() and not _gives_same(data, code, with_commas(reads_comma ^ is_in_doubt)):
        cells = table.cells[:, np.argmax(is_in_doubt.any(axis=0))]
        example = table.values.show(cells[np.argmax((notations[cells] & _AMBIGUOUS) > 0)]).strip()
        raise InputError(
            f"nothing in column {_named(table, is_in_doubt)} shows whether a number like {example} has "
            f"decimals or thousands, and the result depends on it; {_REMEDY}"
        )
    return replace(data, notes=(*data.notes, *notes))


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
    """From the notations in [parts, columns]: which have decimal commas, which are in doubt, and notes."""
    whole_column = np.bitwise_or.reduce(found)
    # Two files may differ in their mark, so one follows the other only if it shows none itself.
    shown = np.where(found & (_POINT | _COMMA), found, whole_column) & (_POINT | _COMMA)
    is_open = ((found & _AMBIGUOUS) > 0) & ~np.isin(shown, (_POINT, _COMMA))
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
    return reads_comma, is_in_doubt, notes


def _gives_same(data: Dataset, code: Callable[[Table], Dataset], table: Table) -> bool:
    with suppress(InputError):
        other = code(table)
        return other.names == data.names and all(map(np.array_equal, (other.p, other.q), (data.p, data.q)))
    return False


def _named(table: Table, is_meant: np.ndarray) -> str:
    return listed(table.names[column] for column in np.flatnonzero(is_meant.any(axis=0)))
