"""The views of a store that lie beside it: the table and the resolved config."""

import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from salexp.errors import InputError
from salexp.planning.members import Member
from salexp.planning.schema import RUN_KEYS, VIEW_KEYS
from salexp.planning.settings import Settings, read
from salexp.planning.sweep import Sweep, parts_of
from salexp.storage.store import Store, write_text
from salexp.storage.table import as_text, to_csv

if TYPE_CHECKING:
    import pandas as pd


def resolved_config(settings: Settings, folders: tuple[Path, ...] = ()) -> Settings:
    """The study with every default filled in. It is itself a study, and gives the same cells."""
    parts = {name: _resolved_part(part, folders) for name, part in parts_of(settings).items()}
    shared = read(settings, {key: RUN_KEYS[key] for key in ("plot", "bounds", "shard")})
    return {**parts[None], **shared} if None in parts else {"parts": parts, **shared}


def _resolved_part(settings: Settings, folders: tuple[Path, ...]) -> Settings:
    sweep = Sweep.of(settings, folders)
    groups = {"family": sweep.families, "regime": sweep.regimes, "decoder": sweep.decoders}
    swept = {group: list(map(_written_out, members)) for group, members in groups.items()} | sweep.axes
    config: Settings = {}
    single = {key: values[0] if len(values) == 1 else values for key, values in swept.items()}
    for key, value in (single | read(settings, VIEW_KEYS)).items():
        section, _, name = key.rpartition(".")
        (config.setdefault(section, {}) if section else config)[name] = value
    return config


def _written_out(member: Member) -> dict[str, Any]:
    return {key.partition(".")[2] or "name": value for key, value in member.settings.items()}


def to_yaml(config: Settings) -> str:
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)


def check_folder(out: Path) -> None:
    """Refuse, before the work is done, an `out` that its files could not be written to."""
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"out={out} is not a folder that can be written")


def write_rows(path: Path, rows: list[list[Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(as_text, row) for row in rows)


def write_results(store: Store, frame: "pd.DataFrame", config: Settings | None) -> None:
    out = store.folder.parent
    with store.locked():
        write_text(out / "results.csv", to_csv(frame), store.folder / ".writing")
        if config is None:
            (out / "config.yaml").unlink(missing_ok=True)
        else:
            write_text(out / "config.yaml", to_yaml(config), store.folder / ".writing")
