"""Reading a delimited text file, gzipped or not, into a table."""

import gzip
import io
import os
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from salexp.errors import InputError
from salexp.tables.dataset import FileFormat
from salexp.tables.layout import Layout, Row, find_layout, first_lines, is_blank, split
from salexp.tables.table import ROW_NAMES, Table, counted, some
from salexp.tables.values import decimal_mark, interpret, is_number
from salexp.tables.wide import ONE_CHARACTER, WideRow

MAX_CELLS = 200_000_000
MAX_SPELLINGS = 5_000_000
_CELLS_BETWEEN_CHECKS = 1_000_000
_SUMMARY = re.compile(r"\s*((grand )?totals?|sum|mean|average):?\s*", re.IGNORECASE)
_NOT_TEXT = "this is not UTF-8 text. Save it as CSV UTF-8"
_DETECTED = FileFormat()

PathLike = str | os.PathLike[str]


def read_table(path: PathLike, file_format: FileFormat = _DETECTED) -> Table:
    source = os.fspath(path)
    try:
        with Path(os.path.expanduser(source)).open("rb") as file:  # noqa: PTH111 (pathlib raises on ~name)
            layout, cells, spellings, notes = _read(file, file_format)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: {_NOT_TEXT}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None

    mark = decimal_mark(spellings, default="," if layout.separator == ";" else ".")
    if mark and not file_format.decimal:
        role = "decimal marks" if mark == "," else "thousands separators"
        notes.append(f"read commas in numbers as {role}; write numbers as 1234.5 if that is wrong")
    values, ranks = interpret(spellings, file_format.decimal or mark or ".")
    cells = ranks[cells]
    # Stray separators make columns with neither a name nor a value.
    real = [
        column
        for column, name in enumerate(layout.names)
        if name not in ("", ROW_NAMES) or (cells[:, column] != values.missing).any()
    ]
    names = tuple(layout.names[column] or f"column {column + 1}" for column in real)
    cells = cells if len(real) == cells.shape[1] else cells[:, real]
    return Table(source, names, cells, values, tuple(f"{Path(source).name}: {note}" for note in notes))


def _read(
    file: io.BufferedReader, file_format: FileFormat
) -> tuple[Layout, np.ndarray, list[str], list[str]]:
    """The layout, the cells as indices into their distinct spellings, those spellings, and notes."""
    magic = file.peek(4)[:4]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError("this is a workbook or a zip archive. Save the table as CSV UTF-8")
    stream = gzip.GzipFile(fileobj=file) if magic.startswith(b"\x1f\x8b") else file
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as lines:
        head = first_lines(lines)
        if any("\0" in line for line in head):
            raise InputError(_NOT_TEXT)
        layout = find_layout(head, file_format)
        notes, width = list(layout.notes), len(layout.names)

        # Each distinct spelling is interpreted once, so a cell costs one look-up and no Python step.
        spellings: defaultdict[str, int] = defaultdict(count(len(ONE_CHARACTER)).__next__)
        spellings.update(zip(ONE_CHARACTER, count()))
        pack, cells = struct.Struct(f"{width}I").pack, bytearray()
        rows_between_checks = max(1, _CELLS_BETWEEN_CHECKS // width)
        for number, row in enumerate(_data_rows(chain(head[layout.first_line :], lines), layout, notes), 1):
            if isinstance(row, WideRow):
                cells += row.indices(spellings)
            else:
                indices = itemgetter(*row)(spellings)  # a third faster than map, but bare for one cell
                cells += pack(*indices) if width > 1 else pack(indices)
            if number % rows_between_checks == 0:
                _check_size(file, number * width, len(spellings))
    if not cells:
        raise InputError("there is a header but no rows")
    return layout, np.frombuffer(cells, np.uintc).reshape(-1, width), list(spellings), notes


def _data_rows(lines: Iterable[str], layout: Layout, notes: list[str]) -> Iterator[Row]:
    """The rows of the table, all of one width. Adds a note about any other lines."""
    width, skipped = len(layout.names), []
    closing: list[tuple[int, Row]] = []  # rows that are a footer unless data follows
    first_cells: set[str] = set()  # a footer does not start as a row of data did
    for line, last, row in split(lines, layout.separator, layout.first_line, lazily=True):
        if last > line and _swallows_rows(row, layout):
            raise InputError(f"a quote on line {line} is not closed")
        is_comment = row[0].startswith("#") and len(row) != width
        if is_comment or is_blank(row) or (width > 1 and row == layout.header):
            skipped.append(line)
        elif row[0] not in first_cells and _could_be_footer(row, width):
            closing.append((line, row))
        else:
            for held_line, held in closing:
                yield _fitted(held, width, held_line)
            closing.clear()
            if len(first_cells) < 1000:
                first_cells.add(row[0])
            yield row if len(row) == width else _fitted(row, width, line)
    skipped += [line for line, _ in closing]
    if skipped:
        notes.append(
            f"skipped line {some(sorted(skipped))} (empty cells, a comment, header, total or footer)"
        )


def _swallows_rows(row: Row, layout: Layout) -> bool:
    """Whether a cell of several lines holds what looks like a whole row."""
    inner = (line for cell in row for line in cell.split("\n")[1:])
    return any(line.count(layout.separator) >= len(layout.names) - 1 for line in inner)


def _could_be_footer(row: Row, width: int) -> bool:
    is_phrase, is_alone = " " in row[0].strip(), is_blank(islice(row, 1, None))
    if len(row) < width:
        return (is_phrase or is_alone) and not is_number(row[0])
    return width > 1 and (bool(_SUMMARY.fullmatch(row[0])) or (is_phrase and is_alone))


def _fitted(row: Row, width: int, line: int) -> Row:
    if len(row) < width or not is_blank(row[width:]):
        raise InputError(
            f"line {line} has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}. "
            "Give every row a cell for each column, and quote cells that hold the separator"
        )
    return row[:width]


def _check_size(file: io.BufferedReader, cells: int, spellings: int) -> None:
    """Refuse a large file early, judging by the share of it read so far."""
    share = file.tell() / os.fstat(file.fileno()).st_size if file.seekable() else 1
    if cells / share > MAX_CELLS:
        raise InputError(
            f"the table has about {cells / share:.2g} cells, and the limit is {MAX_CELLS:,}. Filter it"
        )
    if spellings > MAX_SPELLINGS:
        raise InputError(
            f"the table has more than {MAX_SPELLINGS:,} different values. Round its continuous columns"
        )
