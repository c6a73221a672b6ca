"""The three ways in: one labelled file, a file for each class, or two arrays."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from salexp.errors import InputError
from salexp.tables.arrays import as_table, is_frame
from salexp.tables.coding import code
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.files import PathLike, read_table
from salexp.tables.labels import find_label, split_classes
from salexp.tables.table import ROW_NAMES, Table, counted, find, loosely, some, with_shared_values

_DEFAULT = Coding()
_DETECTED = FileFormat()


def load_labelled(
    path: PathLike,
    *,
    label: str | None = None,
    positive: str | None = None,
    coding: Coding = _DEFAULT,
    file_format: FileFormat = _DETECTED,
) -> Dataset:
    """Read one table whose `label` column has two classes, of which `positive` is P."""
    table = read_table(path, file_format)
    column = find_label(table, label)
    rows, classes, notes = split_classes(table, column, positive)
    table = replace(table, cells=table.cells[np.concatenate(rows)], notes=(*table.notes, *notes))
    return code(table, len(rows[0]), classes, coding, ignored=[column])


def load_pair(
    p_path: PathLike, q_path: PathLike, *, coding: Coding = _DEFAULT, file_format: FileFormat = _DETECTED
) -> Dataset:
    """Read a file for each class. Columns are matched by name and coded together."""
    p, q = read_table(p_path, file_format), read_table(q_path, file_format)
    short = Path(p.source).name, Path(q.source).name
    return _code_together(p, q, short if short[0] != short[1] else (p.source, q.source), coding)


def from_arrays(x: Any, y: Any, *, coding: Coding = _DEFAULT) -> Dataset:
    """Code the rows of P and of Q. Two data frames are matched by name, and anything else by position."""
    p, q = as_table(x, "x"), as_table(y, "y")
    if not (is_frame(x) and is_frame(y)):
        if len(p.names) != len(q.names):
            raise InputError(
                f"x has {counted(len(p.names), 'column')} and y has {len(q.names)}: "
                "each must hold the rows of one class, with the same columns"
            )
        names = q.names if is_frame(y) else p.names
        p, q = replace(p, names=names), replace(q, names=names)
    return _code_together(p, q, ("x", "y"), coding)


def _code_together(p: Table, q: Table, classes: tuple[str, str], coding: Coding) -> Dataset:
    if p.names != q.names:
        p, q, coding = _matched(p, q, coding)
    p, q = with_shared_values([p, q])
    both = replace(p, cells=np.concatenate([p.cells, q.cells]), notes=p.notes + q.notes)
    return code(both, len(p.cells), classes, coding, ignored=[])


def _matched(p: Table, q: Table, coding: Coding) -> tuple[Table, Table, Coding]:
    """Both tables with the columns of `p`. One that `q` lacks must be excluded, and holds a stand-in."""
    known = set(p.names)
    respelled = {loosely(name): name for name in known.difference(q.names)}
    q_names = [name if name in known else respelled.pop(loosely(name), name) for name in q.names]
    names = [*p.names, *(name for name in q_names if name not in known)]
    excluded = {names[column] for column in find("exclude", coding.exclude, names)}
    lone = known.symmetric_difference(q_names)
    unmatched = lone - excluded - {ROW_NAMES}
    problems = [
        f"only {table.source} has {some(own)}"
        for table, its_names in ((p, p.names), (q, q_names))
        if (own := [name for name in its_names if name in unmatched])
    ]
    if problems:
        raise InputError(
            f"the columns differ: {'; '.join(problems)}. Rename them, or drop them with exclude="
        )
    position = {name: column for column, name in enumerate(q_names)}
    q = replace(q, names=p.names, cells=q.cells[:, [position.get(name, 0) for name in p.names]])
    if ROW_NAMES in lone - excluded:
        q = replace(q, notes=(*q.notes, f"left out {ROW_NAMES}, which only one table has"))
    return p, q, replace(coding, exclude=tuple(known & (excluded | lone)))
