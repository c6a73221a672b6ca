"""Where the table is in a text file: its separator and its header, judged from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from salexp.errors import InputError
from salexp.tables.dataset import FileFormat
from salexp.tables.labels import LABEL_NAMES
from salexp.tables.table import ROW_NAMES, loosely
from salexp.tables.values import is_number, meaning, tidy
from salexp.tables.wide import wide_row

SEPARATORS = "\t;,|"  # a tie goes to the earlier, since commas also turn up inside cells
_COMMENT = ("##", "# ")
_WORDS_IN_A_PHRASE = 3
_FEWEST_LINES, _MOST_LINES, _ENOUGH_CHARACTERS = 20, 200, 100_000

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...]  # empty for a column that has none
    header: Row | None  # as written
    first_line: int  # the number of lines above the data
    notes: tuple[str, ...]


def split(
    lines: Iterable[str], separator: str, above: int = 0, lazily: bool = False
) -> Iterator[tuple[int, int, Row]]:
    """Each row, after the numbers of its first and last lines."""
    rest = iter(lines)
    pending: list[str] = []

    def next_line() -> str | None:
        return pending.pop() if pending else next(rest, None)

    # The reader is handed only the lines that need it, and takes more for a cell of several lines.
    reader = csv.reader(iter(next_line, None), delimiter=separator, skipinitialspace=True)
    last = above
    for line in rest:
        first, row = last + 1, wide_row(line, separator) if lazily else None
        if row is not None:
            last += 1
            yield first, last, row
            continue
        pending.append(line)
        last -= reader.line_num
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InputError(
                f"line {first} has an unclosed quote or an unknown separator ({error})"
            ) from None
        last += reader.line_num
        if cells:
            yield first, last, cells


def is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def first_lines(lines: Iterable[str]) -> list[str]:
    """Enough lines to judge the layout by, however many comments come first."""
    head, count, characters = [], 0, 0
    for line in lines:
        head.append(line)
        if line.strip() and not line.startswith(_COMMENT):
            count, characters = count + 1, characters + len(line)
        if count >= (_FEWEST_LINES if characters > _ENOUGH_CHARACTERS else _MOST_LINES):
            break
    return head


def find_layout(head: list[str], file_format: FileFormat) -> Layout:
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE) if head else None
    start = 1 if declared else 0
    # The last comment may be the header, as numpy writes it.
    top = start
    while top + 1 < len(head) and head[top].startswith(_COMMENT) and head[top + 1].startswith(_COMMENT):
        top += 1
    if file_format.skip is not None:
        top = start = file_format.skip
    separator = file_format.sep or (declared[1] if declared else _separator(head[top:]))
    sample = [each for each in split(head[top:], separator, top) if not is_blank(each[2])]
    if not any(cell.strip(SEPARATORS) for _, _, row in sample for cell in row):
        raise InputError("the file is empty")
    at = _top_row(sample) if file_format.skip is None else 0
    first, last, row = sample[at]
    notes = []
    if at or top > start:
        notes.append(f"skipped the text above line {first}, where the table starts")
    if separator == " " and len(row) <= _WORDS_IN_A_PHRASE:
        notes.append("split the lines at spaces; quote cells that hold a space")
    below = [other for _, _, other in sample[at + 1 :] if other != row or len(row) == 1]
    if _is_data(row, below, first):
        notes.append("found no header, so the columns are named 0, 1, …; add a line of names to change that")
        names = tuple(map(str, range(_reach([row, *below]))))
        return Layout(separator, names, None, first - 1, tuple(notes))
    if all(map(is_number, filter(None, row))):
        notes.append(f"took the numbers on line {first} as column names; if they are data, add a header")
    return Layout(separator, _names(row, below, separator), row, last, tuple(notes))


def _separator(lines: list[str]) -> str:
    def agreement(separator: str) -> float:
        """The share of rows with the commonest width, if most rows are split at all."""
        if not any(separator in line for line in lines):
            return 0
        try:
            rows = [row for _, _, row in split(lines, separator) if not is_blank(row)]
        except InputError:
            return 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values()) / len(rows) if widths and 2 * widths.total() >= len(rows) else 0

    shares = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best]:
        return best
    words = [len(line.split()) for line in lines if line.strip()] or [1]
    is_one_column_of_phrases = words[0] == 1 and max(words) <= _WORDS_IN_A_PHRASE
    return " " if agreement(" ") > 0.5 and not is_one_column_of_phrases else "\t"


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _reach(rows: list[Row]) -> int:
    """The number of columns up to the last that has a value in a row of the commonest length."""
    length = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == length]
    while not any(row[length - 1].strip() for row in rows):
        length -= 1
    return length


def _recurs(row: Row, below: list[Row]) -> Iterator[bool]:
    """For each cell, whether its value turns up again in its column."""
    for column, value in enumerate(map(meaning, row)):
        yield any(column < len(other) and meaning(other[column]) == value for other in below)


def _top_row(sample: list[tuple[int, int, Row]]) -> int:
    """The first row that is no title. A row in doubt is a title if a better header follows it."""
    rows = [row for _, _, row in sample]
    full, reach = sorted(map(_filled, rows))[len(rows) * 3 // 4], _reach(rows)
    gaps = [first > last + 1 for (_, last, _), (first, _, _) in pairwise(sample)]
    for at, (row, following) in enumerate(pairwise(rows)):
        filled = _filled(row)
        if len(row) < reach - 1 or (filled == 1 < full and (full > 2 or " " in row[0].strip())):
            continue
        is_in_doubt = (
            not full <= filled <= reach
            or row[0].startswith(_COMMENT)
            or (reach > 1 and gaps[at : at + 2] == [True, False])
            or not LABEL_NAMES.isdisjoint(loosely(cell) for cell in following if len(cell) > 1)
        )
        if not (
            is_in_doubt and _filled(following) >= min(filled, full) and _is_header(following, rows[at + 2 :])
        ):
            return at
    return 0


def _is_header(row: Row, below: list[Row]) -> bool:
    """Whether a row holds only words that the rows below never repeat."""
    cells = zip(row, _recurs(row, below), strict=True)
    return len(below) > 1 and not any(cell.strip() and (again or is_number(cell)) for cell, again in cells)


def _is_data(row: Row, below: list[Row], line: int) -> bool:
    """Whether the top row is like those below it, so that the file has no header."""
    if not below:
        return False
    values = [meaning(cell) for cell in row[: _reach([row])]]
    numbers = [value for value in values if isinstance(value, float)]
    if numbers and len(numbers) >= len(values) - (values[0] is None):
        if _names_codes(row, numbers, below):
            return False
        counts_up = numbers[0] in (0, 1) and all(b == a + 1 for a, b in pairwise(numbers))
        if counts_up or (len(numbers) >= 8 and all(a < b for a, b in pairwise(numbers))):
            if not all(_recurs(row, below)):
                return False
            if numbers[0] == 0:
                raise InputError(
                    f"line {line} could be column names or data. Start the file with a line of names"
                )
        return True
    alike = (not isinstance(v, str) or again for v, again in zip(values, _recurs(row, below), strict=False))
    # A row id never recurs, but repeated numbers after it are no names.
    return (next(alike) or len(set(numbers)) < len(numbers)) and all(alike)


def _names_codes(row: Row, numbers: list[float], below: list[Row]) -> bool:
    """Whether different whole numbers, such as marker ids, head columns of a few codes that exclude them."""
    if len(below) < _FEWEST_LINES - 1 or len(set(numbers)) < max(len(numbers), 2):
        return False
    codes = {cell for other in below for cell in other}
    is_whole = all(number.is_integer() for number in numbers)
    return is_whole and 2 * len(codes) < len(below) and 2 * sum(_recurs(row, below)) < len(row)


def _names(header: Row, below: list[Row], separator: str) -> tuple[str, ...]:
    names = [tidy(cell) for cell in header]
    reach = _reach(below) if below else 0
    if separator == " " and names[0] == "#" and len(names) > reach:
        del names[0]
    # R writes no header cell above its row names.
    if reach == len(names) + 1 and names[0] and len({row[0] for row in below}) == len(below) > 1:
        names.insert(0, "")
    while len(names) > max(reach, 1) and not names[-1]:
        names.pop()
    if names[0] in ("", "Unnamed: 0"):
        names[0] = ROW_NAMES
    return tuple(names)
