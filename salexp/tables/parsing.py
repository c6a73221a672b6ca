"""Delimited text as rows of cells, parsed by `pandas.read_csv`.

Asked for a frame, pandas pads short rows without a word and pays for every column of every chunk. So it is
asked for one long column: the separator is its line terminator, and each line end is a cell of its own.
Rows then keep their true lengths and line numbers, and a wide table costs what a tall one does.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
lazy import pandas as pd

_LINE_END = 0  # the position of "\n" among the spellings
# Ends each block. It closes a quote that is open, and otherwise comes back whole: no text has a "\r" left.
_PROBE = '\r"'
_LONGEST_CELL = 1_000_000
_CELLS_FOR_EACH_CATEGORY = 100  # categories spare an object a cell, but pandas sorts them, so few are best


@dataclass(frozen=True, kw_only=True)
class ParsedRows:
    """Rows of any length. Each different text is held once, so that it is interpreted once."""

    spellings: list[str]  # the different texts
    cells: np.ndarray  # positions in `spellings`, row after row, with a line end after each row
    starts: np.ndarray  # where each row begins in `cells`
    lengths: np.ndarray  # the number of cells in each row
    lines: np.ndarray  # the line of the file on which each row begins, then the line after the last
    ends_in_quote: bool  # whether the last row has a quote that is not closed

    def texts(self, row: int | np.integer) -> list[str]:
        return [self.spellings[cell] for cell in self.cells[self.starts[row] :][: self.lengths[row]].tolist()]


def parse_rows(
    blocks: Iterable[str], separator: str, first_line: int, check: Callable[[int, int], None] | None = None
) -> ParsedRows:
    """Parse blocks of whole lines. After each, `check` gets the numbers of cells and spellings so far."""
    line_end = f"{separator}\n{separator}"
    positions: defaultdict[str, int] = defaultdict(count(_LINE_END + 1).__next__, {"\n": _LINE_END})
    parts, size, open_cell, dtype = [np.empty(0, np.uint8)], 0, "", "object"
    for block in blocks:
        marked = open_cell + (block.removesuffix("\n") + "\n").replace("\n", line_end) + _PROBE
        codes, texts, last = _read_cells(marked, separator, dtype)
        dtype = "category" if len(codes) > _CELLS_FOR_EACH_CATEGORY * len(texts) else "object"
        found = np.fromiter(map(positions.__getitem__, texts), np.uint32, len(texts))
        parts.append(found.astype(np.min_scalar_type(len(positions)))[codes])
        open_cell = "" if last == _PROBE else '"' + last.removesuffix("\r").replace('"', '""')
        size += int(np.count_nonzero(parts[-1] != _LINE_END))
        if check:
            check(size, len(positions))
        if len(open_cell) > _LONGEST_CELL:
            break
    if open_cell:
        parts.append(np.array([positions['"'], _LINE_END], np.uint32))

    cells, spellings = np.concatenate(parts), list(positions)
    ends = np.flatnonzero(cells == _LINE_END)
    starts = np.append(0, ends + 1)[:-1]
    heights = np.ones(len(starts), int)
    if "\n" in "".join(spellings[1:]):  # inside quotes
        spellings = [text.replace(line_end, "\n") for text in spellings]
        heights = np.add.reduceat(np.array([text.count("\n") for text in spellings])[cells], starts)
    return ParsedRows(
        spellings=spellings,
        cells=cells,
        starts=starts,
        lengths=ends - starts,
        lines=np.cumsum(np.append(first_line, heights)),
        ends_in_quote=bool(open_cell),
    )


def _read_cells(text: str, separator: str, dtype: str) -> tuple[np.ndarray, list[str], str]:
    """All cells but the last, as codes and the texts that they stand for; then the last cell."""

    # A word goes first, since pandas needs a first cell, and from 3.1 makes numbers of categories if it can.
    column = pd.read_csv(
        io.BytesIO(f"word{separator}{text}".encode()),
        header=None,
        lineterminator=separator,
        sep="\0",  # no text holds it
        dtype=dtype,
        na_filter=False,
        skipinitialspace=separator != " ",
        skip_blank_lines=separator == " ",  # a run of spaces is one separator
        low_memory=False,
    )[0]
    codes, texts = pd.factorize(column.values[1:-1])
    return codes, texts.tolist(), column.iloc[-1]
