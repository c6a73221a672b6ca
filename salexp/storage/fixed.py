"""The family's parameters that have no column in a table, since no two of its rows differ in them.

They ride in the frame's `attrs`, with the cells that they belong to. So whatever is done to the frame, a row
has its own values or none. They are one JSON text, since pandas copies `attrs` deeply at every step.
"""

import json
from collections.abc import Iterable

lazy import pandas as pd

from salexp._util.keys import Settings
from salexp._util.parameters import show
from salexp.planning.groups import keywords_of
from salexp.planning.schema import FAMILY
from salexp.storage.store import Store

ATTRIBUTE = "salexp.fixed"
# Where the laws came from, which is no part of them.
_NOT_OF_THE_LAWS = ("_target_", "source", "data", "sep", "decimal", "skip")


def with_fixed(frame: pd.DataFrame, rows: Iterable[Settings]) -> pd.DataFrame:
    """`frame`, knowing its fixed parameters. Each of `rows` is a cell's settings, with its key as `cell`."""
    columns = set(frame.columns)
    groups: dict[str, Settings] = {}
    for row in rows:
        family = row["family"]
        own = {key: value for key, value in row.items() if key.startswith("family.") and key not in columns}
        if (name := repr((family, own))) not in groups:
            groups[name] = {"family": family, "values": _notable(family, own), "cells": []}
        groups[name]["cells"].append(row.get("cell"))
    frame.attrs[ATTRIBUTE] = json.dumps(list(groups.values()))
    return frame


def with_stored_fixed(frame: pd.DataFrame, store: Store) -> pd.DataFrame:
    """A table that was read from its file, knowing the fixed parameters that its cells' records name."""
    records = filter(None, map(store.read, frame["cell"].dropna().unique()))
    return with_fixed(frame, (name | {"cell": record.key} for record in records for name in record.names))


def fixed_in(frame: pd.DataFrame) -> pd.DataFrame:
    """A column for each fixed parameter. It is empty in a row for which no one value is known."""
    known: dict[tuple[str, str], Settings] = {}
    for group in json.loads(frame.attrs.get(ATTRIBUTE, "[]")):
        for cell in group["cells"]:
            # A store may know one cell under several sets of parameters.
            earlier = known.get((group["family"], cell), group["values"])
            known[group["family"], cell] = dict(
                item for item in earlier.items() if item in group["values"].items()
            )
    names = zip(frame["family"], frame["cell"] if "cell" in frame else [""] * len(frame), strict=True)
    fixed = pd.DataFrame([known.get(name, {}) for name in names], frame.index, dtype=object)
    return fixed.drop(columns=frame.columns, errors="ignore")


def _notable(family: str, settings: Settings) -> Settings:
    """Those worth a place in a heading: all but an alphabet, a list or a flag that is as it is by default."""
    defaults = keywords_of(FAMILY.members[family]) if family in FAMILY.members else {}
    notable = {}
    for key, value in settings.items():
        name = key.removeprefix("family.")
        is_minor = name == "alphabet" or isinstance(value, list | tuple | bool)
        is_default = name in defaults and show(value) == show(defaults[name].default)
        if value is not None and name not in _NOT_OF_THE_LAWS and not (is_minor and is_default):
            notable[key] = value if type(value) in (int, float) else show(value)
    return notable
