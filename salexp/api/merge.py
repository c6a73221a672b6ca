"""`merge`: the stores of several folders, joined."""

from contextlib import suppress
from pathlib import Path

from salexp._util.keys import Key, Settings, flatten, read
from salexp._util.parameters import Files, Flag
from salexp.api.plot import OUT, save_plot
from salexp.api.run import Results
from salexp.errors import InputError, notices
from salexp.planning.shards import Shards
from salexp.storage.ledger import refresh_bounds
from salexp.storage.results import TABLE, read_config, read_results, write_results
from salexp.storage.store import Store
from salexp.storage.table import frame_of, stored_rows

KEYS = {"from": Key(Files, ()), "out": OUT, "pool": Key(Flag, False), "plot": Key(Flag, True)}


def merge(settings: Settings) -> Results:
    """Add every record to the store under `out`, and write the table of all that it then holds."""
    options = read(settings, KEYS)
    sources, out = options["from"], options["out"]
    if not sources:
        raise InputError("give the folders to join, as in from=laptop,server")
    for source in sources:
        if not Store(source).folder.is_dir():
            raise InputError(f"from={source} is not a folder of salexp results: it has no store")
    studies, described = _studies_in([*sources, out])

    store = Store(out)
    store.add([record for source in sources for record in Store(source).records()])
    records = store.records()
    store.add(refresh_bounds(records))
    frame = frame_of(stored_rows(records, options["pool"]))
    if unfinished := int((frame["status"] == "partial").sum()):
        notices.warning(f"{unfinished} of the {len(frame)} cells are unfinished, and have status=partial")

    study = studies[0] if len(studies) == 1 else None
    # A store can hold more than its last study, which then does not describe the table.
    config = study if described == {record.key for record in records} else None
    if studies and config is None:
        notices.info("no one study gives this table, so it has no config.yaml")
    table = write_results(out, frame, config)
    plots = save_plot(frame, flatten(study or {}), out, table) if options["plot"] else []
    return Results(frame=frame, files=[out / TABLE, *plots])


def _studies_in(folders: list[Path]) -> tuple[list[Settings], set[str]]:
    """The folders' studies, each with all its shards joined, and the keys of their cells."""
    shares: list[tuple[Settings, Shards]] = []
    keys: set[str] = set()
    for folder in folders:
        with suppress(InputError):  # the store is what counts, and a killed run leaves only that
            if config := read_config(folder):
                shards = Shards.of(config.get("shard"))
                keys.update(read_results(folder)["cell"])
                shares.append((config | {"plot": True, "shard": None}, shards))
    studies = {repr(study): study for study, _ in shares}.values()
    return [_joined(study, [shards for own, shards in shares if own == study]) for study in studies], keys


def _joined(study: Settings, shares: list[Shards]) -> Settings:
    """The study as far as these shards cover it. Those that are missing are named."""
    splits = [
        Shards(numbers=frozenset().union(*(s.numbers for s in shares if s.total == total)), total=total)
        for total in sorted({shards.total for shards in shares})
    ]
    if any(not split.missing for split in splits):
        return study
    for split in splits:
        missing = ", ".join(f"{number}/{split.total}" for number in split.missing)
        notices.warning(f"the table is incomplete: these shards are missing or never ended: {missing}")
    return study | {"shard": str(splits[0])}
