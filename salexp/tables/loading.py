"""The ways in from files: one labelled file or .bed, or a file for each class."""

from dataclasses import replace
from pathlib import Path

from salexp.errors import InputError
from salexp.tables.bed import MAX_CALLS, check_is_no_part_of_trio, is_bed
from salexp.tables.coding import code
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.decimals import code_by_meaning
from salexp.tables.exports import as_calls
from salexp.tables.files import PathLike, read_table
from salexp.tables.filters import Filters, filtered
from salexp.tables.genotypes import load_bed
from salexp.tables.labels import find_label, split_classes
from salexp.tables.missing_codes import without_declared
from salexp.tables.names import ROW_NAMES, find_columns, folded, listed
from salexp.tables.table import Table, joined

_DEFAULT_CODING, _DETECTED, _UNFILTERED = Coding(), FileFormat(), Filters()


def load_labelled(
    path: PathLike,
    *,
    label: str | None = None,
    positive: str | None = None,
    pheno: Path | None = None,
    covar: Path | None = None,
    coding: Coding = _DEFAULT_CODING,
    file_format: FileFormat = _DETECTED,
    filters: Filters = _UNFILTERED,
    most_calls: int = MAX_CALLS,
) -> Dataset:
    r"""Read and code one table that has a label column.

    Parameters
    ----------
    path
        A delimited text file, gzipped or not, a workbook, a Parquet file, a pipe, or PLINK's .bed.
    label
        The column that holds the two classes. By default, the one with a name such as `class`.
    positive
        The label's value in P. By default a word such as `case`, or else the later value.
    pheno, covar
        For a .bed, tables that are joined to its people by id. The first supplies the label.
    coding
        How columns become symbols.
    file_format
        The separator, the decimal mark and the header's line, where they are not to be detected.
    filters
        Which columns are too rare or too often missing.
    most_calls
        The size of .bed to refuse.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "study.csv").write_text("gene,status\nAA,control\nAG,case\n")
    ...     data = load_labelled(Path(folder, "study.csv"))
    >>> data.classes, data.symbols[0], data.p.tolist()
    (('case', 'control'), ('AA', 'AG'), [[1]])
    """
    if is_bed(path):
        return load_bed(
            Path(path),
            label=label,
            positive=positive,
            pheno=pheno,
            covar=covar,
            coding=coding,
            file_format=file_format,
            filters=filters,
            most_calls=most_calls,
        )
    check_is_no_part_of_trio(path)
    if pheno or covar:
        raise InputError(
            f"pheno= and covar= are joined to a .bed, which {path} is not; add their columns to it"
        )

    def code_labelled(table: Table) -> Dataset:
        column = find_label(table, label)
        table, n_p, classes = split_classes(table, column, positive)
        table, own_coding = as_calls(table, coding, column)
        return code(table, n_p, classes, own_coding, column)

    spelled = without_declared(read_table(path, file_format), coding.na)
    return filtered(code_by_meaning(spelled, [0], file_format.decimal, code_labelled), filters, coding)


def load_pair(
    p_path: PathLike,
    q_path: PathLike,
    *,
    coding: Coding = _DEFAULT_CODING,
    file_format: FileFormat = _DETECTED,
    filters: Filters = _UNFILTERED,
) -> Dataset:
    r"""Read a file for each class. Columns are matched by name and coded together.

    Parameters
    ----------
    p_path, q_path
        The rows of P and of Q, in any format of `load_labelled` but .bed.
    coding
        How columns become symbols.
    file_format
        The separator, the decimal mark and the header's line of both, where they are not to be detected.
    filters
        Which columns are too rare or too often missing.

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
    return filtered(code_together(p, q, classes, coding, file_format.decimal), filters, coding)


def code_together(
    p: Table, q: Table, classes: tuple[str, str], coding: Coding, decimal: str | None
) -> Dataset:
    if p.names != q.names:
        q, coding = _matched(p, q, coding)
    both, n_p = without_declared(joined([p, q], p.names, axis=0), coding.na), len(p.cells)

    def code_both(table: Table) -> Dataset:
        table, own_coding = as_calls(table, coding)
        return code(table, n_p, classes, own_coding)

    return code_by_meaning(both, [0, n_p], decimal, code_both)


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
