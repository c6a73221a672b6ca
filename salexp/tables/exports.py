"""PLINK's text exports, whose columns hold dosages, or say each genotype twice."""

from dataclasses import replace

import numpy as np

from salexp.tables.calls import CALL_VALUES, MISSING_CALL
from salexp.tables.dataset import Coding
from salexp.tables.labels import PLINK_UNKNOWN, plink_columns
from salexp.tables.names import find_columns, listed
from salexp.tables.table import Table, joined


def as_calls(table: Table, coding: Coding, label: int | None = None) -> tuple[Table, Coding]:
    """If this is such an export: its dosages rounded to calls, and a coding without its `_HET` columns."""
    if not (details := plink_columns(table.names)):
        return table, coding
    names, is_open = table.names, np.ones(len(table.names), bool)
    table = _without_unknown_sex(table, details)
    is_open[details if label is None else [*details, label]] = False
    for key in ("include", "exclude", "given"):
        is_open[find_columns(key, getattr(coding, key), names)] = False
    # The additive column comes just before, with the counted allele after the same id.
    repeats = [
        column
        for column, name in enumerate(names)
        if name.endswith("_HET")
        and is_open[column]
        and names[column - 1].startswith(name.removesuffix("HET"))
    ]
    if repeats:
        is_open[repeats] = False
        repeated = [names[column] for column in repeats]
        note = f"left out {listed(repeated)} (each repeats part of its SNP's genotype); keep with include="
        table = replace(table, notes=(*table.notes, note))
        coding = replace(coding, exclude=(*coding.exclude, *repeated))
    return _rounded(table, is_open & ["_" in name for name in names]), coding


def _without_unknown_sex(table: Table, details: list[int]) -> Table:
    sex = next(column for column in details if table.names[column].upper() == "SEX")
    unknown = np.flatnonzero(np.isin(table.values.numbers, list(map(float, PLINK_UNKNOWN))))
    if not (is_unknown := np.isin(table.cells[:, sex], unknown)).any():
        return table
    cells = table.cells.copy()
    cells[is_unknown, sex] = table.values.missing
    return replace(table, cells=cells)


def _rounded(table: Table, is_open: np.ndarray) -> Table:
    """Ranges cut at quantiles would split the commonest genotype by the noise in its dosages."""
    numbers = table.values.numbers
    if not (numbers != np.rint(numbers)).any():
        return table
    # For each rank: the number, 0 if it is missing, and infinite for a word.
    dosages = np.concatenate([numbers, np.full(len(table.values.words), np.inf), [0]])
    is_dosage, is_fraction = (dosages >= 0) & (dosages <= 2), dosages != np.rint(dosages)
    is_meant = is_open & is_dosage[table.cells].all(axis=0) & is_fraction[table.cells].any(axis=0)
    if not is_meant.any():
        return table
    calls = np.rint(dosages.clip(0, 2)).astype(np.uint8)
    calls[-1] = MISSING_CALL
    groups = np.flatnonzero(~is_meant), np.flatnonzero(is_meant)
    rest, meant = (
        replace(table, names=tuple(table.names[at] for at in group), cells=table.cells[:, group], notes=())
        for group in groups
    )
    both = joined([rest, replace(meant, cells=calls[meant.cells], values=CALL_VALUES)], table.names, axis=1)
    note = f"rounded the dosages of {listed(meant.names)} to the calls 0, 1 and 2"
    return replace(both, cells=both.cells[:, np.argsort(np.concatenate(groups))], notes=(*table.notes, note))
