"""A study's jobs beside their records in the store."""

import json

lazy import pandas as pd

from salexp._util.digests import code_digest
from salexp._util.keys import Settings
from salexp._util.progress import Progress
from salexp.bounds.columns import bounds
from salexp.errors import InputError, notices
from salexp.estimators.cell import Cell, Stop
from salexp.execution.jobs import Job
from salexp.planning.sweep import cell_named
from salexp.storage.fixed import with_stored_fixed
from salexp.storage.store import Record, Store
from salexp.storage.table import frame_of, row_of, stored_rows, with_theory


class Ledger:
    """Cells that differ only in name share one job. With no store, the records stay in memory."""

    def __init__(self, cells: list[Cell], store: Store | None, with_bounds: bool) -> None:
        self._cells, self._store, self._with_bounds = cells, store, with_bounds
        self._records: dict[str, Record] = {}
        self._jobs: dict[tuple[str, Stop], Job] = {}
        self._unsaved: set[str] = set()
        if store:
            store.add([])  # so that a folder that cannot be written is refused before any work
        for cell in cells:
            if cell.key not in self._records:
                stored = store.read(cell.key) if store else None
                self._records[cell.key] = stored or Record(identity=cell.identity)
            record, name = self._records[cell.key], _name_of(cell)
            if name not in record.names:
                record.names.append(name)
                self._unsaved.add(cell.key)
            self._jobs.setdefault((cell.key, cell.stop), Job(cell=cell, tally=record.resume(cell.stop)))

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def solve(self) -> None:
        """Bring each record's bounds up to date."""
        with Progress("solving the theory") as progress:
            progress.expect(len(self._cells))
            for cell in self._cells:
                if self._with_bounds and _update_bounds(self._records[cell.key], cell):
                    self._unsaved.add(cell.key)
                progress.expect(0, done=1)

    def save(self, jobs: list[Job]) -> None:
        for job in jobs:
            finished, progress = ([job.tally], None) if job.done else ([], job.tally)
            self._records[job.cell.key] |= Record(
                identity=job.cell.identity, finished=finished, progress=progress
            )
        keys = {job.cell.key for job in jobs}
        if self._store and keys:
            self._store.add([self._records[key] for key in keys])
        self._unsaved -= keys

    def save_the_rest(self) -> None:
        """Save the jobs that needed no trials, but gave their record a name, bounds or an end."""

        def has_news(job: Job) -> bool:
            return job.cell.key in self._unsaved or job.tally not in self._records[job.cell.key].finished

        self.save(list(filter(has_news, self.jobs)))

    def frame(self) -> pd.DataFrame:
        rows = []
        for cell in self._cells:
            job, record = self._jobs[cell.key, cell.stop], self._records[cell.key]
            # A run that ends before `solve` does still holds bounds that other code left.
            theory = record.theory if self._with_bounds and not _is_outdated(record) else {}
            rows.append(row_of(cell.settings, job.tally, done=job.done, theory=theory, key=cell.key))
        return frame_of(rows)


def completed(frame: pd.DataFrame, store: Store) -> pd.DataFrame:
    """A table that was read from its file, with current bounds and its family's fixed parameters."""
    return with_stored_fixed(_with_current_bounds(frame, store), store)


def _with_current_bounds(frame: pd.DataFrame, store: Store) -> pd.DataFrame:
    """A table that was read from its file, with any bounds that other code wrote computed afresh."""
    keys = frame["cell"][frame["lower_bound"].notna()].tolist()
    # One command wrote the whole table, so its first record speaks for all.
    if not keys or not _is_outdated(store.read(keys[0])):
        return frame
    renewed = refresh_bounds(list(filter(None, map(store.read, keys))))
    if renewed:
        notices.warning(
            "another version of salexp wrote this table; its bounds are computed afresh, and a run saves them"
        )
    return with_theory(frame, {record.key: record.theory for record in renewed})


def whole_store(store: Store) -> pd.DataFrame:
    """The table of every stored cell, with current bounds."""
    records = store.records()
    if not records:
        raise InputError(f"out={store.folder.parent} holds no stored cells; `salexp run` stores them")
    refresh_bounds(records)
    return frame_of(stored_rows(records))


def refresh_bounds(records: list[Record]) -> list[Record]:
    """Compute afresh the bounds that other code left, which may be wrong; return the records that changed."""
    outdated, renewed = list(filter(_is_outdated, records)), []
    kept = 0
    with Progress("solving the theory") as progress:
        progress.expect(len(outdated))
        for record in outdated:
            if cell := _built_in_cell(record):
                _update_bounds(record, cell)
                renewed.append(record)
            elif record.theory.get("upper_bound") is not None:
                kept += 1
            progress.expect(0, done=1)
    if kept:
        notices.warning(
            f"the bounds of {kept} cells of your own families are as another version of salexp stored them; "
            "run their study again to renew them"
        )
    return renewed


def stored_cell(store: Store, key: str) -> Cell:
    """The cell with this key, built again from one of its names. That runs any plug-in that it names."""
    record = store.read(key)
    if record is None:
        raise InputError(f"the store under {store.folder.parent} lacks this cell; run the study again")
    refusal = InputError("a plug-in, data file or random stream has changed since the run; run it again")
    for name in record.names:
        try:
            if (cell := cell_named(name)).key == key:
                return cell
        except InputError as error:
            refusal = error
    raise refusal


def _is_outdated(record: Record | None) -> bool:
    return record is not None and bool(record.theory) and record.theory.get("source") != code_digest()


def _built_in_cell(record: Record) -> Cell | None:
    """The record's cell, if it can be built without running or reading any file that the record names."""
    for name in record.names:
        if "family.source" not in name and "decoder.source" not in name:
            try:
                cell = cell_named(name)
            except InputError:
                continue
            if cell.model.laws_key == record.identity["laws"]:
                return cell
    return None


def _update_bounds(record: Record, cell: Cell) -> bool:
    """Whether they needed it."""
    if record.theory.get("source") == code_digest():
        return False
    record.theory.update(bounds(cell.model, cell.n, cell.decoder, cell.n_q), source=code_digest())
    return True


def _name_of(cell: Cell) -> Settings:
    """The cell's settings as the store holds them."""
    return json.loads(json.dumps({k: v for k, v in cell.settings.items() if not k.startswith("stop.")}))
