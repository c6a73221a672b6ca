"""Running `decode`'s long searches as `run` does its cells: on the engine, and into the store."""

from typing import Any

from salexp._util.digests import code_digest
from salexp._util.progress import Progress
from salexp.analysis.parts import Divided, say_expected
from salexp.errors import notices
from salexp.execution.engine import Engine
from salexp.execution.runner import run_jobs
from salexp.execution.searches import Searched, SearchJob
from salexp.storage.store import SearchRecord, SearchStore
from salexp.tables.names import counted


def finish_search(engine: Engine, store: SearchStore | None, work: Divided[Any]) -> Any:
    """The result of all its parts, of which the store may hold some."""
    identity = work.identity | {"source": code_digest()}
    record = SearchRecord(identity=identity, parts=0, result=work.empty)
    if store:
        record = store.add(record)
    if work.is_settled(record.parts, record.result):
        notices.info(f"{work.title}: done before, so its result is reused")
        return record.result

    def save(jobs: list[SearchJob]) -> None:
        for job in jobs:
            if store:
                store.add(SearchRecord(identity=identity, parts=job.tally.trials, result=job.tally.result))

    pool, done = engine.pool(), work.share_before(record.parts)
    remark = f" on {counted(pool.workers, 'worker')}"
    if record.parts:
        remark += f", resuming from {done:.0%}"
    if store:
        remark += f". Progress is saved under {store.folder}, and the same command resumes"
    say_expected(work.title, work.seconds * (1 - done) / pool.workers, remark)
    with pool.share(work) as fetch, Progress(work.title) as progress:
        job = SearchJob(work=work, fetch=fetch, tally=Searched(record.parts, record.result))
        run_jobs([job], pool, save, progress)
    return job.tally.result
