"""A study from its settings to its files: cells, tallies, table and plot."""

import json
import re
from collections import Counter
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from salexp._util.progress import Progress
from salexp.bounds.columns import bounds
from salexp.errors import InputError, notices
from salexp.estimators.cell import Cell
from salexp.estimators.methods import better_method
from salexp.execution.engine import Engine
from salexp.execution.runner import Job
from salexp.planning.schema import CELL_KEYS, GROUPS, RUN_KEYS, VIEW_KEYS
from salexp.planning.settings import Settings, check_keys, read
from salexp.planning.sweep import cells_of, parts_of, warn_of_assumptions
from salexp.storage.outputs import resolved_config, write_results
from salexp.storage.store import Record, Store
from salexp.storage.table import frame_of, row_of

if TYPE_CHECKING:
    import pandas as pd


def run_study(settings: Settings, folders: tuple[Path, ...] = ()) -> "pd.DataFrame":
    """Run what the store lacks, and write the table, the plot and the config. With no `out`, write nothing.

    A run that fails or is interrupted still writes its table, with the unfinished rows marked partial.
    """
    for part in parts_of(settings).values():
        check_keys(part, [*CELL_KEYS, *RUN_KEYS], GROUPS)
        read(part, VIEW_KEYS)
    writes = settings.get("out", "") is not None
    options = read(settings if writes else {**settings, "out": "."}, RUN_KEYS)
    engine, store = Engine(settings), Store(options["out"]) if writes else None
    cells = _shard(cells_of(settings, folders), options["shard"])
    config = resolved_config(settings, folders)
    warn_of_assumptions(cells)
    book = _Book(cells, store, options["bounds"])
    try:
        book.solve()
        with engine, Progress("simulating") as progress:
            engine.finish(list(book.jobs.values()), progress, book.save)
        book.save([job for job in book.jobs.values() if job.cell.key in book.outdated or book.lacks(job)])
    except BaseException:
        if store:
            write_results(store, book.frame(), config)
            notices.warning(
                f"the partial table is in {options['out'] / 'results.csv'}; the same command resumes"
            )
        raise
    frame = book.frame()
    if store:
        write_results(store, frame, config)
    _advise(list(book.jobs.values()))
    return frame


class _Book:
    """A study's jobs beside their records. Cells that differ only in name share one job."""

    def __init__(self, cells: list[Cell], store: Store | None, bounds: bool) -> None:
        self.cells, self.store, self.bounds = cells, store, bounds
        self.records: dict[str, Record] = {}
        self.jobs: dict[Any, Job] = {}
        self.outdated: set[str] = set()
        if store:
            store.add([])
        for cell in cells:
            if cell.key not in self.records:
                self.records[cell.key] = (store and store.read(cell.key)) or Record(cell.identity)
            record = self.records[cell.key]
            name = json.loads(
                json.dumps({k: v for k, v in cell.settings.items() if not k.startswith("stop.")})
            )
            if name not in record.names:
                record.names.append(name)
                self.outdated.add(cell.key)
            self.jobs.setdefault((cell.key, cell.stop), Job(cell, record.resume(cell.stop)))

    def save(self, jobs: list[Job]) -> None:
        for job in jobs:
            finished, progress = ([job.tally], None) if job.done else ([], job.tally)
            self.records[job.cell.key] |= Record(job.cell.identity, [], finished, progress)
        keys = {job.cell.key for job in jobs}
        if self.store and keys:
            self.store.add([self.records[key] for key in keys])
        self.outdated -= keys

    def lacks(self, job: Job) -> bool:
        return job.tally not in self.records[job.cell.key].finished

    def solve(self) -> None:
        """Bring each record's theory up to date."""
        with Progress("solving the theory") as progress:
            progress.expect(len(self.cells))
            for cell in self.cells:
                theory = self.records[cell.key].theory
                if self.bounds and cell.n == cell.n_q and theory.get("source") != _theory_source():
                    theory |= bounds(cell.model, cell.n, cell.decoder.kind, cell.decoder.smoothing)
                    theory["source"] = _theory_source()
                    self.outdated.add(cell.key)
                progress.expect(0, done=1)

    def frame(self) -> "pd.DataFrame":
        rows = []
        for cell in self.cells:
            job, theory = self.jobs[cell.key, cell.stop], self.records[cell.key].theory
            rows.append(row_of(cell.settings, job.tally, job.done, theory if self.bounds else {}, cell.key))
        return frame_of(rows)


@cache
def _theory_source() -> str:
    """A digest of the code behind the bounds, so that stored ones are never older than it."""
    files = sorted((Path(__file__).parents[1]).rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _shard(cells: list[Cell], shard: str | None) -> list[Cell]:
    if shard is None:
        return cells
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard={shard} must be I/N with I from 1 to N, as in shard=3/20")
    # Keys are hashes, so their order spreads cheap and costly cells evenly.
    own = set(sorted({cell.key for cell in cells})[int(match[1]) - 1 :: int(match[2])])
    return [cell for cell in cells if cell.key in own]


def _advise(jobs: list[Job]) -> None:
    clean = [job.cell for job in jobs if job.cell.method == "plain" and not job.tally.errors]
    ways = Counter(better_method(cell) for cell in clean if cell.model.k < cell.model.d)
    for method, count in ways.items():
        way = f"method={method} would" if method else "a higher stop.max_trials might"
        notices.warning(f"no errors were seen in {count} of the cells; {way} resolve that")
    weighted = [job.tally.columns(1) for job in jobs if job.cell.method == "importance"]
    if count := sum("status" in columns for columns in weighted):
        notices.warning(f"a few trials carry the weight in {count} unresolved cells; raise stop.max_trials")
