"""Reading a file into a table: delimited text, gzipped or not, a workbook or Parquet."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from salexp.errors import InputError
from salexp.tables.bed import MAGIC
from salexp.tables.containers import PARQUET, WORKBOOK, read_parquet, workbook_as_text
from salexp.tables.dataset import FileFormat
from salexp.tables.layout import COMMENT, DataTest, FileLayout, find_layout
from salexp.tables.names import ROW_NAMES, listed
from salexp.tables.parsing import ParsedRows, parse_rows
from salexp.tables.rows import data_cells
from salexp.tables.table import Table
from salexp.tables.values import MISSING, CellValues

MAX_FILE_CELLS = 200_000_000
MAX_SPELLINGS = 5_000_000
_CELLS_BEFORE_ESTIMATE = 1_000_000
_BLOCK_CHARACTERS = 4_000_000
_FEWEST_LINES, _MOST_LINES, _ENOUGH_CHARACTERS = 20, 200, 100_000  # to judge the layout by
_NOT_TEXT = "this is not UTF-8 text. Save it as CSV UTF-8"
# By their first bytes.
_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "this is an old .xls workbook, or one with a password. Save it as .xlsx",
    MAGIC: "this is PLINK's binary .bed. Give it unpacked, as data=NAME.bed, beside its .bim and .fam",
    MAGIC[:2]: "this is PLINK 2's .pgen. Convert it with `plink2 --pfile NAME --make-bed`",
    b"##fileformat=VCF": "this is a VCF. Convert it with `plink2 --vcf FILE --make-bed`",
}

PathLike = str | os.PathLike[str]


def read_table(path: PathLike, file_format: FileFormat, is_data: DataTest | None = None) -> Table:
    """The table in a file, with each cell still as it is spelled. `is_data` can tell if it has no header."""
    source = os.fspath(path)
    try:
        with Path(os.path.expanduser(source)).open("rb") as file:  # noqa: PTH111 (pathlib raises on ~name)
            if file.peek().startswith(PARQUET):
                return read_parquet(file.read(), source, MAX_FILE_CELLS)
            parse = _parse_workbook if file.peek().startswith(WORKBOOK) else _parse_file
            layout, rows = parse(file, file_format, is_data)
        cells, skipped = data_cells(rows, layout)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: {_NOT_TEXT}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None

    notes = list(layout.notes)
    if skipped:
        notes.append(f"skipped line {listed(skipped)} (empty cells, a comment, header, total or footer)")
    real = [at for at, name in enumerate(layout.names) if _is_real(name, cells[:, at], rows.spellings)]
    return Table(
        source=source,
        names=tuple(layout.names[column] or f"column {column + 1}" for column in real),
        cells=cells if len(real) == len(layout.names) else cells[:, real],
        values=CellValues(numbers=np.empty(0), words=tuple(rows.spellings)),
        has_semicolons=layout.separator == ";",
        notes=tuple(f"{Path(source).name}: {note}" for note in notes),
    )


def _is_real(name: str, cells: np.ndarray, spellings: list[str]) -> bool:
    """Stray separators make columns with neither a name nor a value."""
    return name not in ("", ROW_NAMES) or any(spellings[cell].strip() not in MISSING for cell in cells)


def _parse_workbook(
    file: io.BufferedReader, file_format: FileFormat, is_data: DataTest | None
) -> tuple[FileLayout, ParsedRows]:
    """As text, since a sheet has the same titles, totals and stray cells as the file that it would save."""
    text, notes = workbook_as_text(file.read())
    layout, rows = _parse_file(io.BufferedReader(io.BytesIO(text)), replace(file_format, sep="\t"), is_data)
    return replace(layout, notes=(*notes, *layout.notes)), rows


def _parse_file(
    file: io.BufferedReader, file_format: FileFormat, is_data: DataTest | None
) -> tuple[FileLayout, ParsedRows]:
    """The layout, and the rows below the header. The file is read once, since it may be a pipe."""
    stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
    for magic, message in _UNREAD_FORMATS.items():
        if stream.peek(len(magic)).startswith(magic):
            raise InputError(message)
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        head = _first_lines(map(_without_nul, text), file_format.skip or 0)
        layout = find_layout(head, file_format, is_data)
        rest = iter(lambda: _without_nul(text.read(_BLOCK_CHARACTERS) + text.readline()), "")
        blocks = filter(None, chain(["".join(head[layout.first_line - 1 :])], rest))
        return layout, parse_rows(blocks, layout.separator, layout.first_line, partial(_check_size, file))


def _first_lines(lines: Iterable[str], skip: int) -> list[str]:
    """Enough lines to judge the layout by, however many skipped lines and comments come first."""
    head, count, characters = [], 0, 0
    for line in lines:
        head.append(line)
        if len(head) > skip and line.strip() and not line.startswith(COMMENT):
            count, characters = count + 1, characters + len(line)
        if count >= (_FEWEST_LINES if characters > _ENOUGH_CHARACTERS else _MOST_LINES):
            break
    return head


def _without_nul(text: str) -> str:
    """Refuse binary data and UTF-16, in which pandas would cut cells short."""
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    return text


def _check_size(file: io.BufferedReader, cells: int, spellings: int) -> None:
    """Refuse a large file early, judging by the share of it read so far."""
    can_estimate = isinstance(file.raw, io.FileIO) and file.seekable() and cells >= _CELLS_BEFORE_ESTIMATE
    share = file.tell() / os.fstat(file.fileno()).st_size if can_estimate else 1
    if cells / share > MAX_FILE_CELLS:
        raise InputError(
            f"the table has about {cells / share:.2g} cells, and the limit is {MAX_FILE_CELLS:,}. Filter it"
        )
    if spellings > MAX_SPELLINGS:
        raise InputError(
            f"the table has more than {MAX_SPELLINGS:,} different values. Round its continuous columns"
        )
