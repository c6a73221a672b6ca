"""Which column is the label, and which rows are P and Q."""

from collections.abc import Sequence

import numpy as np

from salexp.errors import InputError
from salexp.tables.table import Table, counted, find, loosely, some
from salexp.tables.values import interpret

LABEL_NAMES = frozenset(("class", "label", "target", "status", "phenotype", "outcome", "y"))
_PLINK_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
_PLINK_UNKNOWN = ("0", "-9")
_LIKE_P = frozenset(("case", "cases", "affected", "disease", "diseased", "sick", "positive", "pos", "p", "+"))
_LIKE_Q = frozenset(("control", "controls", "ctrl", "unaffected", "healthy", "normal", "benign", "none", "q"))


def plink_columns(names: Sequence[str]) -> list[int]:
    """The positions of the columns that describe the person, if these are the names of a PLINK export."""
    leading = [name.lstrip("#").upper() for name in names[: len(_PLINK_COLUMNS) + 1]]
    if not set(_PLINK_COLUMNS[1:]) <= set(leading):
        return []
    return [position for position, name in enumerate(leading) if name in _PLINK_COLUMNS]


def find_label(table: Table, label: str | None) -> int:
    if label is not None:
        return find("label", [str(label)], table.names)[0]
    if plink_columns(table.names):
        return find("label", ["PHENOTYPE"], table.names)[0]
    obvious = [position for position, name in enumerate(table.names) if loosely(name) in LABEL_NAMES]
    # A y beside a plainer name is a coordinate.
    obvious = [position for position in obvious if loosely(table.names[position]) != "y"] or obvious
    if len(obvious) == 1:
        return obvious[0]
    choices = [table.names[position] for position in obvious] or table.names
    raise InputError(f"say with label= which column of {table.source} holds the class: {some(choices, 12)}")


def split_classes(
    table: Table, column: int, positive: str | None
) -> tuple[list[np.ndarray], tuple[str, str], list[str]]:
    """The row numbers of P and of Q, the names of the two, and notes."""
    name, labels = table.names[column], table.cells[:, column]
    is_phenotype = column in plink_columns(table.names) and name.upper() == "PHENOTYPE"
    ranks: dict[str, list[int]] = {}  # of each class, which may be written in several letter cases
    for rank in np.unique(labels).tolist():
        text = table.values.show(rank)
        if rank != table.values.missing and not (is_phenotype and text in _PLINK_UNKNOWN):
            ranks.setdefault(loosely(text), []).append(rank)
    shown = {key: table.values.show(spellings[-1]) for key, spellings in ranks.items()}
    if len(ranks) != 2:
        rows_of = np.bincount(labels)
        sizes = {key: int(rows_of[spellings].sum()) for key, spellings in ranks.items()}
        found = [
            f"{shown[key]} ({counted(sizes[key], 'row')})" for key in sorted(sizes, key=lambda k: -sizes[k])
        ]
        amount = {0: "no values", 1: "only one class"}.get(len(ranks), f"{len(ranks)} classes")
        unlabelled = len(labels) - sum(sizes.values())
        raise InputError(
            f"the label {name} of {table.source} must have two classes, but has {amount}"
            + (f": {some(found, 6)}" if found else "")
            + (f". It is missing in {counted(unlabelled, 'row')}" if unlabelled else "")
            + (". In a PLINK file, 0 and -9 are missing labels" if unlabelled and is_phenotype else "")
        )

    order = _p_then_q(list(ranks), positive)
    rows = [np.flatnonzero(np.isin(labels, ranks[key])) for key in order]
    p, q = (f"{shown[key]} ({counted(len(each), 'row')})" for key, each in zip(order, rows, strict=True))
    notes = [f"the label is {name}: P is {p} and Q is {q}; change with label= and positive="]
    if unlabelled := len(labels) - sum(map(len, rows)):
        notes.append(f"dropped {counted(unlabelled, 'row')} with no label; fill in {name} to use them")
    return rows, (shown[order[0]], shown[order[1]]), notes


def _p_then_q(classes: list[str], positive: str | None) -> list[str]:
    if positive is None:
        # Failing a telling word, the later value: 1 after 0, yes after no, true after false.
        later_first = classes if np.argmax(interpret(classes)[1]) == 0 else classes[::-1]
        return sorted(later_first, key=lambda c: (c not in _LIKE_P, c in _LIKE_Q or c.startswith("no")))
    values, ranks = interpret([str(positive)])
    wanted = loosely(values.show(int(ranks[0])))
    if wanted not in classes:
        raise InputError(f"positive={positive} is not one of the label's values: {some(classes)}")
    return sorted(classes, key=lambda each: each != wanted)
