"""The `fitted` family: a model estimated from a pilot study."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from salexp._util.defaults import configured
from salexp._util.parameters import File, Flag, Names, Real, Text, Whole
from salexp.errors import notices
from salexp.models.model import Model
from salexp.tables.bed import beside, is_bed
from salexp.tables.dataset import Coding, FileFormat, Missing
from salexp.tables.filters import Filters
lazy from salexp.analysis.dependent_fit import dependent_fit, search
lazy from salexp.analysis.iid_fit import iid_fit
lazy from salexp.tables.files import MAX_FILE_CELLS
lazy from salexp.tables.loading import load_labelled


@configured("family/fitted")
def fitted(
    d: int | None = None,
    k: int | None = None,
    *,
    data: File,
    pheno: File | None,
    label: Text | None,
    positive: Text | None,
    sep: Text | None,
    decimal: Text | None,
    skip: Whole | None,
    bins: Whole,
    include: Names,
    exclude: Names,
    na: Names,
    maf: Real | None,
    max_missing: Real | None,
    dependence: Flag,
    stand_ins: Flag,
) -> Model:
    """The pilot's best set as the salient one, among its other columns or, without `dependence`, iid noise.

    With `stand_ins`, a trial that finds a near-copy of a salient column has found that column.
    """
    files = [data, pheno, *(beside(data, suffix) for suffix in (".bim", ".fam") if is_bed(data))]
    version = tuple((own.stat().st_mtime_ns, own.stat().st_size) for own in files if own and own.is_file())
    file_format = FileFormat(sep=sep, decimal=decimal, skip=skip)
    missing: Missing = "ignore" if dependence else "symbol"
    coding = Coding(bins=bins, include=include, exclude=exclude, missing=missing, na=na)
    paths, filters = (data.absolute(), pheno and pheno.absolute()), Filters(maf=maf, max_missing=max_missing)
    model = _fit_file(*paths, version, k, label, positive, file_format, coding, filters, dependence)
    pilot = model.pilot and replace(model.pilot, accepts_stand_ins=stand_ins)
    return replace(model, d=d or model.d, pilot=pilot)


@lru_cache(maxsize=32)
def _fit_file(
    path: Path,
    pheno: Path | None,
    version: object,
    k: int | None,
    label: str | None,
    positive: str | None,
    file_format: FileFormat,
    coding: Coding,
    filters: Filters,
    dependence: bool,
) -> Model:
    data = load_labelled(
        path,
        label=label,
        positive=positive,
        pheno=pheno,
        file_format=file_format,
        coding=coding,
        filters=filters,
        most_calls=MAX_FILE_CELLS,  # a model holds its pilot in memory
    )
    for note in data.notes:
        notices.info(note)
    if dependence:
        return dependent_fit(data, k)
    return iid_fit(data, k or len(search(data, None).subset) or 1)
