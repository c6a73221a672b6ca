"""A .bed as a data set. The people are coded as a small table, and the SNPs in slices that are not kept."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from salexp.errors import InputError
from salexp.tables.bed import FAM_COLUMNS, BedFile, Sites, beside, open_trio
from salexp.tables.call_counts import count_calls
from salexp.tables.calls import CALL_VALUES, MISSING_CALL, Calls, GenotypeSymbols
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.decimals import code_by_meaning
from salexp.tables.filters import Filters
from salexp.tables.labels import LABEL_NAMES, PLINK_UNKNOWN, class_names, class_rows, plink_class_names
from salexp.tables.missing_codes import without_declared
from salexp.tables.missingness import missingness_note, unequal_totals
from salexp.tables.names import find_columns, folded, listed
from salexp.tables.people import PersonColumn, fam_columns, joined_columns, table_of_texts
from salexp.tables.sexes import on_sex_chromosomes, sex_note
from salexp.tables.strata import strata_of, with_given
from salexp.tables.table import Table, joined
from salexp.tables.values import meaning

_SNPS_TRIED = 90  # in judging whether the rows that share a given number are relatives


def load_bed(
    path: Path,
    *,
    label: str | None,
    positive: str | None,
    pheno: Path | None,
    covar: Path | None,
    coding: Coding,
    file_format: FileFormat,
    filters: Filters,
    most_calls: int,
) -> Dataset:
    """The parameters are those of `loading.load_labelled`. `file_format` is that of `pheno` and `covar`."""
    bed, people, sites = open_trio(path, most_calls)
    own, notes = fam_columns(beside(path, ".fam"), people), []
    joined_by_id: dict[str, list[PersonColumn]] = {"pheno": [], "covar": []}
    for key, file in (("pheno", pheno), ("covar", covar)):
        if file:
            joined_by_id[key], more = joined_columns(key, file, file_format, people)
            notes += more
    # Of two columns with one name, the phenotype file's counts before the covariates', and the .fam's last.
    columns: list[PersonColumn] = []
    for of_file in (own, joined_by_id["covar"], joined_by_id["pheno"]):
        taken = {folded(column.name) for column in of_file}
        columns = [*(column for column in columns if folded(column.name) not in taken), *of_file]
    in_fam = own[FAM_COLUMNS.index("PHENOTYPE")]
    labels = _label_column(label, columns, joined_by_id["pheno"], coding) or in_fam

    names = _Names(columns, sites)
    given_columns, given_snps = names.find("given", coding.given)
    if labels in given_columns:
        raise InputError(f"given={labels.name}: that column is the label")
    uncut, kept_snps = names.find("include", coding.include)
    if stray := [column.name for column in uncut if column not in given_columns]:
        raise InputError(f"include={stray[0]}: the candidates of a .bed are its SNPs; did you mean given=?")
    if stray := [column.name for column in names.find("cut", coding.cut)[0] if column not in given_columns]:
        raise InputError(f"cut={stray[0]}: that column must be in given=")
    dropped_snps = names.find("exclude", coding.exclude)[1]
    if both := sorted(set(kept_snps) & set(dropped_snps)):
        raise InputError(f"include={sites.names[both[0]]}: that column is excluded")

    texts = {labels.name: labels.texts()}
    for column in given_columns:
        is_joined = column not in own and column not in uncut
        texts[column.name] = _without_minus_nine(column, notes) if is_joined else column.texts()
    known = table_of_texts(labels.table.source, tuple(texts), list(zip(*texts.values(), strict=True)))
    table = without_declared(replace(known, notes=tuple(notes)), coding.na)
    given = list(range(1, len(texts) + len(given_snps)))
    if given:
        table = _beside_snps(table, bed, sites, given_snps)
    coding = replace(coding, include=tuple(column.name for column in uncut))
    classes = code_by_meaning(
        table,
        [0],
        file_format.decimal,
        lambda table: _classes(table, given, positive, coding, is_fam=labels in own),
    )
    is_open, is_exempt = np.ones(bed.snps, bool), np.zeros(bed.snps, bool)
    is_open[[*given_snps, *dropped_snps]], is_exempt[kept_snps] = False, True
    is_sexed = on_sex_chromosomes(sites.chromosomes) & is_open & ~is_exempt
    sexes = next(column for column in columns if folded(column.name) == "sex").texts()
    goes, note = sex_note(
        classes, ["" if meaning(text) in (None, -9) else text for text in sexes], int(is_sexed.sum())
    )
    if note:
        classes = replace(classes, notes=(*classes.notes, note))
    if goes:
        is_open &= ~is_sexed
    if not is_open.any():
        raise InputError(f"{path} has no column left to search" + (f": {note}" if goes else ""))
    return _with_snps(classes, bed, sites, is_open, is_exempt, coding, filters)


class _Names:
    """Finds the people's columns and the SNPs that a key names. An id that repeats names all its SNPs."""

    def __init__(self, columns: list[PersonColumn], sites: Sites) -> None:
        self._columns, self._sites = columns, sites

    def find(self, key: str, wanted: Sequence[str]) -> tuple[list[PersonColumn], list[int]]:
        if not wanted:
            return [], []
        asked, first_snp = set(wanted), len(self._columns)
        snps = [snp for snp, own in enumerate(self._sites.ids) if own in asked]
        ids = {self._sites.ids[snp] for snp in snps}
        names = [*(column.name for column in self._columns), *self._sites.names]
        found = dict.fromkeys(find_columns(key, [name for name in wanted if name not in ids], names))
        snps += [place - first_snp for place in found if place >= first_snp]
        return [self._columns[place] for place in found if place < first_snp], list(dict.fromkeys(snps))


def _label_column(
    label: str | None, columns: list[PersonColumn], of_pheno: list[PersonColumn], coding: Coding
) -> PersonColumn | None:
    """The one that is named, or the phenotype file's obvious one; None for the .fam's."""
    if label is not None:
        return columns[find_columns("label", [str(label)], [column.name for column in columns])[0]]
    given = set(map(folded, coding.given))
    free = [column for column in of_pheno if folded(column.name) not in given]
    obvious = [column for column in free if folded(column.name) in {*LABEL_NAMES, "pheno", "pheno1"}] or free
    if len(obvious) > 1:
        raise InputError(
            f"say with label= which column of {obvious[0].table.source} holds the class: "
            f"{listed((column.name for column in obvious), 12)}. To keep the .fam's, give that file as covar="
        )
    return next(iter(obvious), None)


def _without_minus_nine(column: PersonColumn, notes: list[str]) -> list[str]:
    texts = column.texts()
    if codes := {text for text in set(texts) if meaning(text) == -9}:
        notes.append(f"read -9 as missing in {column.name}, as PLINK does; keep it as a value with include=")
    return ["" if text in codes else text for text in texts]


def _beside_snps(table: Table, bed: BedFile, sites: Sites, given: list[int]) -> Table:
    """The table of the people, then the `given` SNPs, and then some from all over the file."""
    tried = np.setdiff1d(np.linspace(0, bed.snps - 1, _SNPS_TRIED).astype(int), given).tolist()
    names = (*(sites.names[snp] for snp in given), *(f"SNP {snp + 1}" for snp in tried))
    calls = np.minimum(bed.read(np.arange(bed.people), np.array(given + tried)), MISSING_CALL)
    snps = Table(source=table.source, names=names, cells=calls, values=CALL_VALUES)
    return joined([table, snps], (*table.names, *names), axis=1)


def _classes(table: Table, given: list[int], positive: str | None, coding: Coding, is_fam: bool) -> Dataset:
    """The classes and strata of a table that starts with its label. `p` and `q` hold the row numbers."""
    shown = {table.values.show(rank) for rank in np.unique(table.cells[:, 0]).tolist()} - {"missing"}
    # A phenotype file is as likely to code controls and cases as 0 and 1.
    is_plink_coded = is_fam or ("2" in shown and shown <= {"1", "2", *PLINK_UNKNOWN})
    rows, n_p, classes, notes = class_rows(table, 0, positive, PLINK_UNKNOWN if is_plink_coded else ("-9",))
    if is_plink_coded and not is_fam and "0" in shown:
        notes.append(f"read 0 in {table.names[0]} as a missing label, as PLINK does beside 1 and 2")
    table = replace(table, cells=table.cells[rows], notes=(*table.notes, *notes))
    if given and coding.missing == "ignore":
        rows = rows[(table.cells[:, given] != table.values.missing).all(axis=1)]
        table, n_p = with_given(table, n_p, given)
    is_uncut = np.isin(table.names, coding.include)
    to_cut = find_columns("cut", coding.cut, table.names)
    strata, notes = strata_of(table, n_p, given, is_uncut, to_cut, coding.bins)
    named = None if folded(table.names[0]) == "sex" else plink_class_names(classes)
    return Dataset(
        p=rows[:n_p, None],
        q=rows[n_p:, None],
        names=(),
        positions=(),
        symbols=(),
        alphabets=np.zeros(0, int),
        has_missing=np.zeros(0, bool),
        given=tuple(table.names[column] for column in given),
        strata=strata,
        classes=classes,
        class_names=named or class_names(table, 0, classes),
        notes=(*table.notes, *notes),
    )


def _with_snps(
    classes: Dataset,
    bed: BedFile,
    sites: Sites,
    is_open: np.ndarray,
    is_exempt: np.ndarray,
    coding: Coding,
    filters: Filters,
) -> Dataset:
    """Make columns of the SNPs that are open and pass the filters."""
    rows, n_p = np.vstack([classes.p, classes.q])[:, 0], len(classes.p)
    counts, fails, gaps_of_people = count_calls(bed, np.split(rows, [n_p]), is_open, filters, is_exempt)
    notes = [*classes.notes, *filters.notes(list(compress(sites.names, is_open.tolist())), fails[:, is_open])]
    snps = np.flatnonzero(is_open & ~fails.any(axis=0))
    counts = counts[:, :, snps]

    names, is_shown = tuple(sites.names[snp] for snp in snps.tolist()), counts.sum(axis=0) > 0
    if sites.names is not sites.ids:
        renamed = (name for name, own in zip(sites.names, sites.ids, strict=True) if name != own)
        notes.append(f"named SNPs by their place where the id repeats or is a dot: {listed(renamed)}")
    if (partial := np.flatnonzero(is_shown[MISSING_CALL])).size:
        gappy, gaps = [names[column] for column in partial.tolist()], counts[:, MISSING_CALL, partial]
        notes.append(missingness_note(coding.missing).format(listed(gappy)))
        notes += filter(None, [unequal_totals(gaps, gaps_of_people[rows], n_p, gappy, classes.class_names)])
    p, q = (
        Calls(bed=bed, rows=own, snps=snps, is_shown=is_shown[:MISSING_CALL], counts=its_counts)
        for own, its_counts in zip(np.split(rows, [n_p]), counts, strict=True)
    )
    return replace(
        classes,
        p=p,
        q=q,
        names=names,
        positions=tuple(snps.tolist()),
        symbols=GenotypeSymbols(sites=sites, snps=snps, is_shown=is_shown),
        alphabets=is_shown.sum(axis=0),
        has_missing=is_shown[MISSING_CALL] & (coding.missing == "ignore"),
        sites=sites,
        notes=tuple(notes),
    )
