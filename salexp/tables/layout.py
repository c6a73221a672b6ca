"""Where the table is in a text file: its separator and its header, judged from the first lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from salexp.errors import InputError
from salexp.tables.dataset import SEPARATOR_NAMES, FileFormat
from salexp.tables.labels import LABEL_NAMES
from salexp.tables.names import PANDAS_INDEX, ROW_NAMES, folded
from salexp.tables.parsing import parse_rows
from salexp.tables.values import is_number, meaning, tidy

COMMENT = ("##", "# ")
_SEPARATORS = "\t;,|"
_WORDS_IN_A_PHRASE = 3
_BEYOND_CHANCE = 8  # so many cells are not alike, or in order, by accident

Texts = list[str]  # the cells of one row
DataTest = Callable[[Texts], bool]  # whether the top row is data, and not names


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """How a file holds its table."""

    separator: str
    first_line: int  # of the data; lines count from 1
    names: tuple[str, ...]  # empty for a column that has none
    header: Texts  # as written, so that its repeats are known; empty if a row of data could equal it
    notes: tuple[str, ...]  # what was decided


def find_layout(head: list[str], given: FileFormat, is_data: DataTest | None = None) -> FileLayout:
    """The layout of a file that begins with the lines `head`. `is_data` can tell if it has no header."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', "".join(head[:1]), re.IGNORECASE)
    top = start = max(given.skip or 0, 1 if declared else 0)
    # The last comment may be the header, as NumPy writes it.
    while given.skip is None and [line[:2] in COMMENT for line in head[top : top + 2]] == [True, True]:
        top += 1
    text = "".join(head[top:])
    separator = given.sep or (declared and FileFormat(sep=declared[1]).sep) or _separator(text)
    sample = _rows(text, separator, top + 1)
    if not any(cell.strip(_SEPARATORS) for row in sample.values() for cell in row):
        raise InputError(f"skip={given.skip} leaves no lines" if given.skip else "the file is empty")

    line = _top_line(sample) if given.skip is None else min(sample)
    row, notes = sample[line], []
    if line > min(sample) or top > start:
        notes.append(f"skipped the text above line {line}, where the table starts; change with skip=")
    if separator == " " and len(row) <= _WORDS_IN_A_PHRASE and not (given.sep or is_data):
        notes.append("split the lines at spaces; quote cells that hold a space, or change with sep=")
    if len(row) == 1 and not given.sep and re.search("[ :;,|]", text):
        notes.append("found no separator, so each line is one cell; change with sep=")

    below = [other for at, other in sample.items() if at > line and (other != row or len(row) == 1)]
    is_like_data = is_data(row) if is_data else bool(below) and _is_like_data(row, below)
    if is_like_data and given.skip is None:
        remedy = f"Give skip={line - 1} if line {line} holds names"
        if not is_data:
            if _counts_from(0, row):
                raise InputError(f"line {line} could be column names or data. {remedy}, or else add a header")
            notes.append(f"found no header, so the columns are named 0, 1, …. {remedy}")
        names = tuple(map(str, range(_width([row, *below]))))
        return FileLayout(separator=separator, first_line=line, names=names, header=[], notes=tuple(notes))
    if is_like_data or all(map(is_number, filter(None, row))):
        notes.append(f"took line {line} as column names; if it is data, add a header")
    names = _names(row, below, separator)
    return FileLayout(
        separator=separator,
        first_line=line + 1 + "".join(row).count("\n"),
        names=names,
        header=[] if is_like_data or len(names) == 1 else row,
        notes=tuple(notes),
    )


def _rows(text: str, separator: str, first_line: int = 1) -> dict[int, Texts]:
    """The rows that are not blank, by line."""
    parsed = parse_rows([text], separator, first_line)
    rows = {line: parsed.texts(row) for row, line in enumerate(parsed.lines[:-1].tolist())}
    return {line: row for line, row in rows.items() if _filled(row)}


def _separator(text: str) -> str:
    """The separator that gives the most rows one width. Failing any, spaces; failing those, one column."""
    shares = {separator: _agreement(text, separator) for separator in _SEPARATORS}
    best, *tied = (separator for separator, share in shares.items() if share == max(shares.values()))
    if not shares[best]:
        words = [len(line.split()) for line in text.strip().split("\n")]
        is_one_column_of_phrases = words[0] == 1 and max(words) <= _WORDS_IN_A_PHRASE
        return " " if _agreement(text, " ") > 0.5 and not is_one_column_of_phrases else "\t"
    # A tab is never part of a cell, and a comma that is part of a number separates nothing.
    last_row = _rows(text, best).popitem()[1] if tied and best != "\t" else []
    if any(rival in cell and not is_number(cell) for rival in tied for cell in last_row):
        keys = [f"sep={name}" for name, sign in SEPARATOR_NAMES.items() if sign in (best, *tied)]
        raise InputError(f"more than one separator fits the lines. Give {' or '.join(keys)}")
    return best


def _agreement(text: str, separator: str) -> float:
    """The share of rows that have the commonest width, if most rows are split at all."""
    rows = _rows(text, separator) if separator in text else {}
    widths = Counter(len(row) for row in rows.values() if len(row) > 1)
    return max(widths.values()) / len(rows) if widths and 2 * widths.total() >= len(rows) else 0


def _top_line(sample: dict[int, Texts]) -> int:
    """The line of the first row that is no title."""
    lines, rows = list(sample), list(sample.values())
    width, full = _width(rows), sorted(map(_filled, rows))[len(rows) * 3 // 4]
    for at, (row, following) in enumerate(pairwise(rows)):
        line, next_line, filled, below = lines[at], lines[at + 1], _filled(row), rows[at + 2 :]
        if len(row) < width - 1 or (filled == 1 < full and (full > 2 or " " in row[0].strip())):
            continue
        if len(below) < 2 or _filled(following) < min(filled, full) or not _is_like_names(following, below):
            return line
        # Either row could be the header, so the upper one is a title only if something else says so.
        is_set_apart = width > 1 and line + 1 < next_line == lines[at + 2] - 1
        names_label = any(len(cell) > 1 and folded(cell) in LABEL_NAMES for cell in following)
        if is_set_apart or names_label or row[0].startswith(COMMENT) or not full <= filled <= width:
            continue
        heads_numbers = any(all(map(is_number, column)) for column in zip(*below, strict=False))
        if heads_numbers and len(below) >= _BEYOND_CHANCE:
            keys = f"skip={line - 1} or skip={next_line - 1}"
            raise InputError(f"line {line} or line {next_line} could be the header. Give {keys}")
        return line
    return lines[0]


def _is_like_names(row: Texts, below: list[Texts]) -> bool:
    """Whether a row holds only words that the rows below never repeat."""
    cells = zip(row, _recurs(row, below), strict=True)
    return not any(cell.strip() and (again or is_number(cell)) for cell, again in cells)


def _is_like_data(row: Texts, below: list[Texts]) -> bool:
    """Whether the top row is like those below it, so that the file may have no header."""
    values = [meaning(cell) for cell in row[: _width([row])]]
    numbers = [value for value in values if isinstance(value, float)]
    is_repeating = len(set(numbers)) < len(numbers)
    if not numbers or numbers != (values[1:] if values[0] is None else values):
        cells = zip(values, _recurs(row, below), strict=False)
        alike = (again or not isinstance(value, str) for value, again in cells)
        return (next(alike) or is_repeating) and all(alike)  # a row id never recurs, but names do not repeat
    # Numbers are names if they count or rise, as wavelengths do, or are ids above a few other codes.
    rises = len(numbers) >= _BEYOND_CHANCE and all(a < b for a, b in pairwise(numbers))
    if rises or _counts_from(0, row) or _counts_from(1, row):
        return all(_recurs(row, below))
    are_ids = len(numbers) > 1 and not is_repeating and all(number.is_integer() for number in numbers)
    has_few_codes = len(below) > 2 * max(_BEYOND_CHANCE + 1, len(set().union(*below)))
    return not (are_ids and has_few_codes and 2 * sum(_recurs(row, below)) < len(row))


def _counts_from(first: int, row: Texts) -> bool:
    return all(meaning(cell) == number for number, cell in enumerate(filter(str.strip, row), first))


def _recurs(row: Texts, below: list[Texts]) -> Iterator[bool]:
    """For each cell, whether its value turns up again in its column."""
    for column, value in enumerate(map(meaning, row)):
        yield any(column < len(other) and meaning(other[column]) == value for other in below)


def _filled(row: Texts) -> int:
    return len(list(filter(str.strip, row)))


def _width(rows: list[Texts]) -> int:
    """The number of columns up to the last that has a value in a row of the commonest length."""
    length = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == length]
    while not any(row[length - 1].strip() for row in rows):
        length -= 1
    return length


def _names(header: Texts, below: list[Texts], separator: str) -> tuple[str, ...]:
    names = [tidy(cell) for cell in header]
    width = _width(below) if below else 1
    if separator == " " and names[0] == "#" and len(names) > width:
        del names[0]
    # R writes no header cell above its row names.
    if width == len(names) + 1 and names[0] and len({row[0] for row in below}) == len(below) > 1:
        names.insert(0, "")
    while len(names) > width and not names[-1]:
        names.pop()
    if names[0] in ("", PANDAS_INDEX):
        names[0] = ROW_NAMES
    return tuple(names)
