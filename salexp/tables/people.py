"""What is known of each person of a .fam: its own columns, and those of files that are joined to it by id."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from salexp.errors import InputError
from salexp.tables.bed import FAM_COLUMNS
from salexp.tables.dataset import FileFormat
from salexp.tables.files import read_table
from salexp.tables.labels import PLINK_UNKNOWN
from salexp.tables.names import ROW_NAMES, counted, folded, listed
from salexp.tables.table import Table
from salexp.tables.values import CellValues, meaning, tidy

_FAMILY_ID = re.compile(r"#?\s*(fid|fam(ily)?[\W_]?id|id_1)", re.IGNORECASE)
# The plainest names first.
_PERSON_IDS = [
    re.compile(rf"#?\s*({name})", re.IGNORECASE)
    for name in (
        "iid|id_2",
        r"(sample|subject|individual|person|participant|patient)[\W_]?id|e?id",
        "sample|subject|individual",
    )
]

Key = tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class PersonColumn:
    """A column of a table, for each line of the .fam."""

    table: Table
    column: int
    rows: np.ndarray  # the table's row for each line, or -1

    @property
    def name(self) -> str:
        return self.table.names[self.column]

    def texts(self) -> list[str]:
        """As spelled, and empty where the table lacks the person."""
        texts = [*_texts(self.table, self.column), ""]
        return [texts[row] for row in self.rows.tolist()]


def table_of_texts(source: str, names: tuple[str, ...], rows: Sequence[Sequence[str]]) -> Table:
    """Its cells are still as they are spelled."""
    ranks: dict[str, int] = {}
    cells = np.array([[ranks.setdefault(text, len(ranks)) for text in row] for row in rows], np.uint32)
    values = CellValues(numbers=np.empty(0), words=tuple(ranks))
    return Table(source=source, names=names, cells=cells, values=values)


def fam_columns(path: Path, people: list[list[str]]) -> list[PersonColumn]:
    """A .fam may have further phenotypes, as GEMMA's has."""
    more = (f"PHENOTYPE{number + 2}" for number in range(len(people[0]) - len(FAM_COLUMNS)))
    sex = FAM_COLUMNS.index("SEX")
    rows = [
        [*own[:sex], own[sex] if own[sex] not in PLINK_UNKNOWN else "", *own[sex + 1 :]] for own in people
    ]
    table = table_of_texts(str(path), (*FAM_COLUMNS, *more), rows)
    return [
        PersonColumn(table=table, column=at, rows=np.arange(len(people))) for at in range(len(table.names))
    ]


def joined_columns(
    key: str, path: Path, file_format: FileFormat, people: list[list[str]]
) -> tuple[list[PersonColumn], list[str]]:
    """The columns of the file given as `key`, apart from its ids, and notes."""
    families, ids = ([tidy(fields[place]) for fields in people] for place in (0, 1))
    table, id_columns = _with_ids(key, path, file_format, set(ids))
    if len(id_columns) == len(table.names):
        raise InputError(f"{key}={path} has no column beside its ids. If it should, split it with sep=")
    wanted = list(zip(*(families, ids)[-len(id_columns) :], strict=True))
    found = list(zip(*(map(tidy, _texts(table, column)) for column in id_columns), strict=True))
    by = " and ".join(table.names[column] for column in id_columns)
    rows = _matched(f"{key}={path}", table, by, wanted, found)
    note = (
        f"joined {path.name} by {by}: it has {np.count_nonzero(rows >= 0)} of the .fam's {len(people)} people"
    )
    if unused := len(set(found).difference(wanted)):
        note += f", and {counted(unused, 'other')}"
    others = [column for column in range(len(table.names)) if column not in id_columns]
    return [PersonColumn(table=table, column=at, rows=rows) for at in others], [*table.notes, note]


def _texts(table: Table, column: int) -> list[str]:
    values = table.values
    return ["" if rank == values.missing else values.show(rank) for rank in table.cells[:, column].tolist()]


def _with_ids(key: str, path: Path, file_format: FileFormat, ids: set[str]) -> tuple[Table, list[int]]:
    """The table, and its columns of the family's id, if it has one, and of the person's."""
    is_bare = False

    def is_data(row: list[str]) -> bool:
        nonlocal is_bare
        is_bare = (
            file_format.skip is None
            and not _named_ids(row)
            and (not ids.isdisjoint(map(tidy, row[:2])) or not isinstance(meaning(row[-1] or "name"), str))
        )
        return is_bare

    table = read_table(path, file_format, is_data)
    if not is_bare:
        return table, _id_columns(f"{key}={path}", table, ids)
    # Without a header a file starts with both ids, as PLINK has it, unless its first column is the person's.
    known = [sum(tidy(text) in ids for text in set(_texts(table, at))) for at in range(len(table.names))[:2]]
    leading = ("FID", "IID") if len(table.names) > 2 and 2 * known[1] >= known[0] else ("IID",)
    others = [f"{key.upper()}{number + 1}" for number in range(len(table.names) - len(leading))]
    note = f"{path.name}: found no header, so the columns are named {listed([*leading, *others])}"
    return replace(table, names=(*leading, *others), notes=(*table.notes, note)), list(range(len(leading)))


def _id_columns(what: str, table: Table, ids: set[str]) -> list[int]:
    """By their names or else their values. Row numbers can match numeric ids, so a doubt is refused."""
    named = _named_ids(table.names)
    if named and _PERSON_IDS[0].fullmatch(folded(table.names[named[-1]])):
        return named
    fitting: dict[tuple[str, ...], int] = {}  # columns that agree count once
    for column in dict.fromkeys([*named[-1:], *reversed(range(len(table.names)))]):
        texts = tuple(map(tidy, _texts(table, column)))
        matches = len(ids.intersection(texts))
        is_family = _FAMILY_ID.fullmatch(folded(table.names[column]))
        if 2 * matches >= min(len(ids), len(texts)) and 2 * matches >= len(set(texts)) > 2 and not is_family:
            fitting.setdefault(texts, column)
    numbers = {tuple(map(str, range(first, first + len(table.cells)))) for first in (0, 1)}
    own = [at for texts, at in fitting.items() if not (table.names[at] == ROW_NAMES and texts in numbers)]
    if len(own) > 1 or (fitting and not own and not named):
        names = listed(table.names[column] for column in sorted(own or fitting.values()))
        raise InputError(
            f"{what} leaves in doubt whose row is whose: {names} match the .fam's ids, perhaps by luck. "
            "Name the column of the people's ids IID"
        )
    return named or own or [0]


def _named_ids(names: Sequence[str]) -> list[int]:
    def named(pattern: re.Pattern[str]) -> list[int]:
        return [column for column, name in enumerate(names) if pattern.fullmatch(folded(name))][:1]

    person = next(filter(None, map(named, _PERSON_IDS)), [])
    return named(_FAMILY_ID) + person if person else []


def _matched(what: str, table: Table, by: str, wanted: list[Key], found: list[Key]) -> np.ndarray:
    """For each of the people `wanted`, the row of the table that has them, or -1."""
    row_of: dict[Key, int] = {}
    lines = Counter(wanted)
    for row, person in enumerate(found):
        if lines[person] > 1:
            remedy = "give it an FID column too" if len(person) == 1 else "make them unique"
            raise InputError(
                f"{what} cannot be joined by {by}: {lines[person]} people of the .fam have the id "
                f"{' '.join(person)}; {remedy}"
            )
        if lines[person] and (table.cells[row_of.setdefault(person, row)] != table.cells[row]).any():
            raise InputError(f"{what} has rows that differ for the id {' '.join(person)}; keep one")
    # Either file may hold more people than the other, but ids that are spelled differently match by luck.
    if 2 * len(row_of) < min(len(lines), len(set(found))):
        theirs = listed((" ".join(person) for person in found if person not in row_of), 2)
        ours = listed((" ".join(person) for person in wanted if person not in row_of), 2)
        raise InputError(
            f"the ids of {what} do not match the .fam's: only {len(row_of)} of its {len(found)} rows do, by "
            f"{by}. It has {theirs}, where the .fam has {ours}. Spell them alike, under FID and IID"
        )
    return np.array([row_of.get(person, -1) for person in wanted])
