"""Parquet files and Excel workbooks, which pandas reads if the extra for them is installed."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

lazy import pandas as pd

from salexp.errors import InputError
from salexp.tables.arrays import as_table
from salexp.tables.names import listed
from salexp.tables.table import Table

PARQUET = b"PAR1\x15"  # with the first byte of the header that follows, as a column may be called PAR1
WORKBOOK = b"PK\x03\x04"
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked


def read_parquet(content: bytes, source: str, most_cells: int) -> Table:
    with _through_pandas("a Parquet file", "parquet"):
        from pyarrow import parquet

        shape = parquet.read_metadata(io.BytesIO(content))
        if (cells := shape.num_rows * shape.num_columns) > most_cells:
            raise InputError(f"the table has {cells:,} cells, and the limit is {most_cells:,}. Filter it")
        frame = pd.read_parquet(io.BytesIO(content), engine="pyarrow")
        # An index with a name is a column that was set aside, such as the ids.
        if named := [name for name in frame.index.names if name is not None and name not in frame]:
            frame = frame.reset_index(named)
    return replace(as_table(frame, "the table"), source=source)


def workbook_as_text(content: bytes) -> tuple[bytes, list[str]]:
    """The first sheet that is not empty, as lines of cells between tabs, and notes."""
    with _through_pandas("an Excel workbook", "excel"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError("this zip archive is no .xlsx workbook. Unpack it, or save it as .xlsx")
            if (size := sum(part.file_size for part in archive.infolist())) > MAX_WORKBOOK_BYTES:
                raise InputError(
                    f"the workbook unpacks to {size:,} bytes, and the limit is {MAX_WORKBOOK_BYTES:,}. "
                    "Save it as CSV UTF-8"
                )
        with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
            names = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
            sheets = (
                (name, pd.read_excel(book, name, header=None, dtype=object, na_filter=False))
                for name in names
            )
            name, frame = next((own for own in sheets if not own[1].empty), ("", pd.DataFrame()))
    others = listed(other for other in names if other != name)
    notes = [f"read the sheet {name}, and not {others}; to read another, move it to the front"]
    return frame.to_csv(sep="\t", header=False, index=False).encode(), notes if others else []


@contextmanager
def _through_pandas(kind: str, extra: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles that are left out
            yield
    except ImportError:
        raise InputError(
            f"this is {kind}, which needs the {extra} extra; run pip install '.[{extra}]'"
        ) from None
    except InputError, MemoryError:
        raise
    except Exception as error:  # the readers raise many kinds for a damaged file
        raise InputError(f"this is {kind} that is damaged or cut short ({error})") from None
