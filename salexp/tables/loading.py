"""The ways in from files: one labelled file, or a file for each class."""

from dataclasses import replace
from pathlib import Path

from salexp.errors import InputError
from salexp.tables.coding import code
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.decimals import code_by_meaning
from salexp.tables.files import PathLike, read_table
from salexp.tables.labels import find_label, split_classes
from salexp.tables.missing_codes import without_declared
from salexp.tables.names import ROW_NAMES, find_columns, folded, listed
from salexp.tables.table import Table, joined

_DEFAULT_CODING, _DETECTED = Coding(), FileFormat()


def load_labelled(
    path: PathLike,
    *,
    label: str | None = None,
    positive: str | None = None,
    coding: Coding = _DEFAULT_CODING,
    file_format: FileFormat = _DETECTED,
) -> Dataset:
    r"""Read and code one table that has a label column.

    Parameters
    ----------
    path
        A delimited text file, gzipped or not, or a pipe.
    label
        The column that holds the two classes. By default, the one with a name such as `class`.
    positive
        The label's value in P. By default a word such as `case`, or else the later value.
    coding
        How columns become symbols.
    file_format
        The separator, the decimal mark and the header's line, where they are not to be detected.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.csv").write_text("gene,status\nAA,control\nAG,case\n")
    ...     data = load_labelled(Path(folder, "study.csv"))
    >>> data.classes, data.symbols[0], data.p.tolist()
    (('case', 'control'), ('AA', 'AG'), [[1]])
    """

    def code_labelled(table: Table) -> Dataset:
        column = find_label(table, label)
        table, n_p, classes = split_classes(table, column, positive)
        return code(table, n_p, classes, coding, column)

    spelled = without_declared(read_table(path, file_format), coding.na)
    return code_by_meaning(spelled, [0], file_format.decimal, code_labelled)


def load_pair(
    p_path: PathLike,
    q_path: PathLike,
    *,
    coding: Coding = _DEFAULT_CODING,
    file_format: FileFormat = _DETECTED,
) -> Dataset:
    r"""Read a file for each class. Columns are matched by name and coded together.

    Parameters
    ----------
    p_path, q_path
        The rows of P and of Q: delimited text files, gzipped or not, or pipes.
    coding
        How columns become symbols.
    file_format
        The separator, the decimal mark and the header's line of both, where they are not to be detected.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     p, q = Path(folder, "p.csv"), Path(folder, "q.csv")
    ...     _ = p.write_text("gene,smoker\nAA,yes\n"), q.write_text("smoker,gene\nno,AG\n")
    ...     data = load_pair(p, q)
    >>> data.names, data.p.tolist(), data.q.tolist()
    (('gene', 'smoker'), [[0, 1]], [[1, 0]])
    """
    p, q = read_table(p_path, file_format), read_table(q_path, file_format)
    short = Path(p.source).name, Path(q.source).name
    classes = short if short[0] != short[1] else (p.source, q.source)
    return code_together(p, q, classes, coding, file_format.decimal)


def code_together(
    p: Table, q: Table, classes: tuple[str, str], coding: Coding, decimal: str | None
) -> Dataset:
    if p.names != q.names:
        q, coding = _matched(p, q, coding)
    both, n_p = without_declared(joined([p, q], p.names, axis=0), coding.na), len(p.cells)
    return code_by_meaning(both, [0, n_p], decimal, lambda table: code(table, n_p, classes, coding))


def _matched(p: Table, q: Table, coding: Coding) -> tuple[Table, Coding]:
    """`q` with the columns of `p`. One that it lacks must be excluded, and holds a stand-in."""
    known = set(p.names)
    respelled = {folded(name): name for name in known.difference(q.names)}
    q_names = [name if name in known else respelled.pop(folded(name), name) for name in q.names]
    names = [*p.names, *(name for name in q_names if name not in known)]
    excluded = {names[column] for column in find_columns("exclude", coding.exclude, names)}
    lone = known.symmetric_difference(q_names)
    unmatched = lone - excluded - {ROW_NAMES}
    if unmatched:
        problems = "; ".join(
            f"only {table.source} has {listed(own)}"
            for table, its_names in ((p, p.names), (q, q_names))
            if (own := [name for name in its_names if name in unmatched])
        )
        raise InputError(f"the columns differ: {problems}. Rename them, or drop them with exclude=")
    position = {name: column for column, name in enumerate(q_names)}
    q = replace(q, names=p.names, cells=q.cells[:, [position.get(name, 0) for name in p.names]])
    if ROW_NAMES in lone - excluded:
        q = replace(q, notes=(*q.notes, f"left out {ROW_NAMES}, which only one table has"))
    return q, replace(coding, exclude=tuple(known & (excluded | lone)))
