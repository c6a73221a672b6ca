"""`merge`: the stores of several folders, joined."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pandas as pd

from salexp._util.keys import Key, Settings, flatten, read
from salexp._util.parameters import Files, Flag
from salexp.api.plot import save_plot
from salexp.api.run import Results
from salexp.composing.settings import from_python
from salexp.composing.verbs import OUT, Verb
from salexp.errors import InputError, notices
from salexp.planning.shards import Shards
from salexp.storage.ledger import refresh_bounds
from salexp.storage.provenance import record_runs, runs_in
from salexp.storage.results import TABLE, read_config, read_results, write_results
from salexp.storage.store import Store
from salexp.storage.table import frame_of, stored_rows

VERB = Verb(keys={"from": Key(Files, ()), "out": OUT, "pool": Key(Flag, False), "plot": Key(Flag, True)})


def merge(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> pd.DataFrame:
    """Join the results of several folders, as `salexp merge` does.

    Parameters
    ----------
    settings : mapping, optional
        Keys, such as ``{"from": ["laptop", "server"]}``.
    **keys
        from_ : list of paths
            The folders to join: `from`, which Python keeps for itself.
        out : path, default "results/run"
            The folder that gets all their cells, the table and the plot.
        pool : bool, default False
            Whether to sum cells that differ only in their seed.
        plot : bool, default True

    Returns
    -------
    pandas.DataFrame
        All that `out` then holds.

    Examples
    --------
    >>> import salexp, tempfile
    >>> with tempfile.TemporaryDirectory() as top:
    ...     for n in (5, 6):
    ...         _ = salexp.run(n=n, decoder="mld", out=f"{top}/{n}", plot=False)
    ...     salexp.merge(from_=[f"{top}/5", f"{top}/6"], out=f"{top}/both", plot=False).n.tolist()
    [5, 6]
    """
    keys = {"from" if key == "from_" else key: value for key, value in keys.items()}
    return merge_folders(from_python(VERB, settings, keys).settings).frame


def merge_folders(settings: Settings) -> Results:
    """Add every record to the store under `out`, and write the table of all that it then holds."""
    options = read(settings, VERB.keys)
    sources, out = options["from"], options["out"]
    if not sources:
        raise InputError("give the folders to join, as in from=laptop,server")
    for source in sources:
        if not Store(source).folder.is_dir():
            raise InputError(f"from={source} is not a folder of salexp results: it has no store")
    studies, described = _studies_in([*sources, out])

    store = Store(out)
    store.add([record for source in sources for record in Store(source).records()])
    record_runs(out, [run for source in sources for run in runs_in(source)])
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
    plots = save_plot(frame, flatten(study or {}), out, table).files if options["plot"] else []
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
