"""Which column is the label, and which rows are P and Q."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from salexp.errors import InputError
from salexp.tables.bed import FAM_COLUMNS
from salexp.tables.names import counted, find_columns, folded, listed
from salexp.tables.table import Table
from salexp.tables.values import is_number, meaning, ranked

LABEL_NAMES = frozenset(("class", "label", "target", "status", "phenotype", "outcome", "y"))
PLINK_UNKNOWN = ("0", "-9")
_MOST_NUMBERED_CLASSES = 10
_LIKE_P = frozenset(("case", "cases", "affected", "disease", "diseased", "sick", "positive", "pos", "p", "+"))
_LIKE_Q = frozenset(("control", "controls", "ctrl", "unaffected", "healthy", "normal", "benign", "none", "q"))


def plink_columns(names: Sequence[str]) -> list[int]:
    """The positions of the columns that describe the person, if these are the names of a PLINK export."""
    leading = [name.lstrip("#").upper() for name in names[: len(FAM_COLUMNS) + 1]]
    if not set(FAM_COLUMNS[1:]) <= set(leading):
        return []
    return [position for position, name in enumerate(leading) if name in FAM_COLUMNS]


def find_label(table: Table, label: str | None) -> int:
    """The position of the column named `label`, or else of the only one that has a label's name."""
    if len(table.names) == 1:
        raise InputError(f"{table.source} has only the column {listed(table.names)}. Split it with sep=")
    if label is not None or plink_columns(table.names):
        return find_columns("label", ["PHENOTYPE" if label is None else str(label)], table.names)[0]
    obvious = [name for name in table.names if folded(name) in LABEL_NAMES]
    # A y beside a plainer name is a coordinate.
    obvious = [name for name in obvious if folded(name) != "y"] or obvious
    if len(obvious) == 1:
        return table.names.index(obvious[0])
    choices = listed(obvious or table.names, 12)
    raise InputError(f"say with label= which column of {table.source} holds the class: {choices}")


def split_classes(table: Table, column: int, positive: str | None) -> tuple[Table, int, tuple[str, str]]:
    """The table with the rows of P and then those of Q, the number in P, and the names of the two."""
    is_phenotype = column in plink_columns(table.names) and table.names[column].upper() == "PHENOTYPE"
    rows, n_p, classes, notes = class_rows(table, column, positive, PLINK_UNKNOWN if is_phenotype else ())
    return replace(table, cells=table.cells[rows], notes=(*table.notes, *notes)), n_p, classes


def class_rows(
    table: Table, column: int, positive: str | None, unknown: tuple[str, ...]
) -> tuple[np.ndarray, int, tuple[str, str], list[str]]:
    """The rows of P and then of Q, the number in P, the names of the two, and notes. `unknown` is neither."""
    name, labels = table.names[column], table.cells[:, column]
    ranks: dict[str, list[int]] = {}  # of each class, which may be written in several letter cases
    for rank in np.unique(labels).tolist():
        text = table.values.show(rank)
        if rank != table.values.missing and text not in unknown:
            ranks.setdefault(folded(text), []).append(rank)
    rows_of_rank = np.bincount(labels)
    sizes = Counter({key: int(rows_of_rank[own].sum()) for key, own in ranks.items()})
    shown = {key: table.values.show(own[-1]) for key, own in ranks.items()}
    described = {key: f"{shown[key]} ({counted(sizes[key], 'row')})" for key in ranks}
    unlabelled = len(labels) - sizes.total()

    numbers = [value for value in map(meaning, shown.values()) if isinstance(value, float)]
    if len(numbers) > (2 if any(number % 1 > 0 for number in numbers) else _MOST_NUMBERED_CLASSES):
        raise InputError(
            f"the label {name} of {table.source} is quantitative, with {len(numbers)} values from "
            f"{min(numbers):g} to {max(numbers):g}, but must have two classes. Split it, as at its median, "
            "or name another column with label= or, for a .bed, another file with pheno="
        )
    if len(ranks) != 2:
        amount = {0: "no values", 1: "only one class"}.get(len(ranks), f"{len(ranks)} classes")
        message = f"the label {name} of {table.source} must have two classes, but has {amount}"
        if ranks:
            message += f": {listed((described[key] for key, _ in sizes.most_common()), 6)}"
        if unlabelled:
            message += f". It is missing in {counted(unlabelled, 'row')}"
        if unlabelled and unknown == PLINK_UNKNOWN:
            message += ". In a PLINK file, 0 and -9 are missing labels; write cases as 2 and controls as 1"
        raise InputError(message)

    p, q = _p_then_q(list(ranks), positive)
    classes = f"P is {described[p]} and Q is {described[q]}"
    notes = [f"the label is {name}: {classes}; change with label= and positive="]
    if unlabelled:
        notes.append(f"dropped {counted(unlabelled, 'row')} with no label; fill in {name} to use them")
    rows = np.concatenate([np.flatnonzero(np.isin(labels, ranks[key])) for key in (p, q)])
    return rows, sizes[p], (shown[p], shown[q]), notes


def class_names(table: Table, label: int | None, classes: tuple[str, str]) -> tuple[str, str]:
    """What to call P and Q in a report: a value such as 1 or yes needs its column's name."""
    if label is None:
        return classes
    if label in plink_columns(table.names) and (named := plink_class_names(classes)):
        return named
    if is_number(classes[0]) or len(classes[0]) < 2 or classes[0] in ("yes", "no", "true", "false"):
        return f"{table.names[label]}={classes[0]}", f"{table.names[label]}={classes[1]}"
    return classes


def plink_class_names(classes: tuple[str, str]) -> tuple[str, str] | None:
    return {("2", "1"): ("case", "control"), ("1", "2"): ("control", "case")}.get(classes)


def _p_then_q(classes: list[str], positive: str | None) -> list[str]:
    values, ranks = ranked(np.empty(0), [meaning(str(each)) for each in (*classes, positive)])
    if positive is None:
        # Failing a word like "case", the later value: 1 after 0, yes after no, true after false.
        later_first = classes if ranks[0] >= ranks[1] else classes[::-1]
        return sorted(later_first, key=lambda c: (c not in _LIKE_P, c in _LIKE_Q or c.startswith("no")))
    wanted = folded(values.show(int(ranks[-1])))
    if wanted not in classes:
        raise InputError(f"positive={positive} is not one of the label's values: {listed(classes)}")
    return sorted(classes, key=lambda each: each != wanted)
