"""Joining the stores of several folders."""

from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from salexp.errors import InputError
from salexp.planning.settings import Settings
from salexp.storage.outputs import write_results
from salexp.storage.store import Store
from salexp.storage.table import frame_of, stored_rows

if TYPE_CHECKING:
    import pandas as pd


def merge(sources: list[Path], out: Path, pool: bool) -> tuple["pd.DataFrame", Settings | None]:
    """Add every record to the store under `out`, and write the table of all that it then holds.

    Also returns the study, if all the sources are shares of one.
    """
    for source in sources:
        if not Store(source).folder.is_dir():
            raise InputError(f"from={source} is not a folder of salexp results: it has no store")
    records = [record for source in sources for record in Store(source).records()]
    store = Store(out)
    store.add(records)
    frame = frame_of(stored_rows(store.records(), pool))
    first, *others = (_study_in(source) for source in sources)
    study = first if all(other == first for other in others) else None
    write_results(store, frame, study)
    return frame, study


def _study_in(folder: Path) -> Settings | None:
    try:
        return {**yaml.safe_load((folder / "config.yaml").read_bytes()), "shard": None}
    except (OSError, TypeError, yaml.YAMLError):
        return None
