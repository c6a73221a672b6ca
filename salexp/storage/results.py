"""The results of a run or a merge as files: the table, its config and whatever describes them."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

lazy import pandas as pd

from salexp._util.keys import Settings
from salexp.errors import InputError
from salexp.storage.columns import NAMES, RESULTS, with_every_bound
from salexp.storage.configs import read_saved, to_yaml
from salexp.storage.folder import remove_outputs, sealed, write_output
from salexp.storage.spreadsheets import read_csv, to_csv
from salexp.storage.store import Store

TABLE, CONFIG, PLOT, COMPARISON = "results.csv", "config.yaml", "error_rate", "compare.csv"
_DESCRIBING_THE_TABLE = (CONFIG, COMPARISON, f"{PLOT}.png", f"{PLOT}.pdf", "replay/*")


def write_results(out: Path, frame: pd.DataFrame, config: Settings | None) -> bytes:
    """Write and return the table, with the study that gives it, if any. What described another table goes."""
    table = to_csv(frame)
    with Store(out).locked():
        if table != table_bytes(out):
            write_output(out / TABLE, table)
            remove_outputs(out, *_DESCRIBING_THE_TABLE)
        if config is not None:
            write_output(out / CONFIG, sealed(to_yaml(config).encode()))
    return table


def write_beside(out: Path, table: bytes | None, files: Mapping[str, bytes]) -> list[Path]:
    """Write files that describe `table`, unless another run has replaced it meanwhile."""
    store = Store(out)
    # A table that was copied here alone has no store, and no run to wait for.
    with store.locked() if store.folder.is_dir() else nullcontext():
        if table != table_bytes(out):
            return []
        return [write_output(out / name, content) for name, content in files.items()]


def table_bytes(out: Path) -> bytes | None:
    return (out / TABLE).read_bytes() if (out / TABLE).is_file() else None


def read_results(out: Path) -> pd.DataFrame:
    path = out / TABLE
    if not path.is_file():
        raise InputError(f"out={out} holds no {TABLE}; `salexp run` writes one")
    frame = with_every_bound(read_csv(path))
    if missing := [name for name in (*NAMES, *RESULTS) if name not in frame]:
        raise InputError(
            f"{path} has no column {missing[0]}; `salexp plot all=true` draws from the store instead"
        )
    return frame


def read_config(out: Path) -> Settings | None:
    """The study saved under `out`, if there is one."""
    return read_saved(out / CONFIG)
