"""The results table: one row a cell, in an order that depends on the cells alone."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

lazy import pandas as pd

from salexp._util.keys import Settings
from salexp._util.parameters import show
from salexp.bounds.columns import COLUMNS as THEORY_COLUMNS
from salexp.estimators.base import Columns, Tally
from salexp.estimators.registry import METHODS
from salexp.planning.schema import REGIME
from salexp.storage.columns import (
    DETAILS,
    MAIN_BOUNDS,
    MEASURED,
    NAMES,
    OVERLAP_INTERVAL,
    RESULTS,
    sort_key,
    values_in,
)
from salexp.storage.fixed import with_fixed
from salexp.storage.store import Record

_WHOLE_NUMBERS = ("n", "d", "k", "seed", "trials", "errors", "theorem3_from_n", "theorem5_to_n")
_FLAGS = ("theorem5_printed_valid", "transition_sharp")


class _Named(NamedTuple):
    """A record under one of its names."""

    settings: Settings
    record: Record


def row_of(settings: Settings, tally: Tally, *, done: bool, theory: dict[str, Any], key: str) -> Columns:
    row = settings | {"status": "done"} | tally.columns(settings["k"])
    row |= overlap_columns(row) | ({} if done else {"status": "partial"})
    return row | {name: theory.get(name) for name in THEORY_COLUMNS} | {"cell": key}


def overlap_columns(row: Columns) -> Columns:
    """The interval of `mean_overlap`. It follows from the row alone, so any release's table can have it."""
    if row.get("mean_overlap") is None:
        return {}
    return dict(zip(OVERLAP_INTERVAL, METHODS[row["method"]].overlap_interval(row), strict=True))


def stored_rows(records: list[Record], pool: bool = False) -> list[Columns]:
    """Every stored cell at its furthest tally. With `pool`, cells that differ only in seed are summed."""
    pools: dict[str, dict[str, _Named]] = defaultdict(dict)
    for record in records:
        versions = {key: record.identity.get(key, 1) for key in ("stream", *record.method.versions)}
        for name in record.names:
            shared = [{**part, "seed": None} if pool else part for part in (name, record.identity)]
            pools[repr([sorted(part.items()) for part in shared])][record.key] = _Named(
                name | versions, record
            )
    return [_pooled_row(list(members.values())) for members in pools.values()]


def _pooled_row(members: list[_Named]) -> Columns:
    members.sort(key=lambda member: member.settings.get("seed", 0))
    settings, first = members[0]
    if len(members) > 1:
        settings = settings | {"seed": "+".join(str(member.settings["seed"]) for member in members)}
    tally = reduce(add, (member.record.tallies[-1] for member in members))
    done = all(member.record.finished and not member.record.progress for member in members)
    return row_of(settings, tally, done=done, theory=first.theory, key=first.key)


def distinguishing_keys(rows: list[Columns]) -> list[str]:
    """The parameters beyond the standard columns that tell two rows apart, or that an axis is made of."""
    values: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for key in row.keys() - {*NAMES, *RESULTS}:
            values[key].add(repr(row[key]))
    # A plot needs the regime, and the part, even when there is only one.
    usual = {"regime": {repr(REGIME.default)}, "ratio": {"1.0"}, "decoder.smoothing": {"0.0"}}
    shaping = [key for key in values if key in (*usual, "part", "theta") or key.startswith("regime.")]
    kept = {key for key in shaping if values[key] != usual.get(key, {"None"})}
    # A file's path is no concern of the numbers: its digest stands for it.
    return sorted(
        kept | {key for key, seen in values.items() if len(seen) > 1 and not key.endswith("._target_")}
    )


def frame_of(rows: list[Columns]) -> pd.DataFrame:
    extra = distinguishing_keys(rows)
    parameters = [key for key in extra if key not in ("theta", "regime.theta")]
    order = ["part", "family", *parameters, "method", "decoder", "k", "d", "n", "seed", "regime.theta"]
    if "regime" in extra:
        # Where the regime works d and k out from n, they rise with it and the order is the same.
        order.append("cell")
    rows = sorted(rows, key=lambda row: [sort_key(row.get(key)) for key in order])
    return with_fixed(typed_frame(rows, column_order(extra)), rows)


def column_order(extra: Iterable[str]) -> list[str]:
    """The columns of a table that has these parameters beyond the standard ones."""
    return [*NAMES, *MEASURED, *MAIN_BOUNDS, *extra, *DETAILS]


def typed_frame(rows: list[Columns], names: Iterable[str]) -> pd.DataFrame:
    """These columns of the rows, each of the one type that holds its values."""
    return pd.DataFrame({name: typed_column(name, [row.get(name) for row in rows]) for name in names})


def rows_in(frame: pd.DataFrame) -> list[Columns]:
    """The reverse of `typed_frame`."""
    columns = [values_in(frame[name]) for name in frame]
    return [dict(zip(frame, values, strict=True)) for values in zip(*columns, strict=True)]


def with_theory(frame: pd.DataFrame, theories: dict[str, Columns]) -> pd.DataFrame:
    """The table, with these bounds in the rows of these cells' keys."""
    columns = {}
    for name in THEORY_COLUMNS:
        pairs = zip(frame["cell"], values_in(frame[name]), strict=True)
        columns[name] = typed_column(
            name, [theories[key].get(name) if key in theories else old for key, old in pairs]
        )
    return frame.assign(**columns)


def typed_column(name: str, values: list[Any]) -> pd.Series:
    given = [value for value in values if value is not None]
    if any(isinstance(value, str | list | tuple | dict) for value in given):
        return pd.Series([value if value is None else show(value) for value in values], dtype=object)
    if name in _FLAGS or (given and all(isinstance(value, bool) for value in given)):
        return pd.Series(values, dtype="boolean")
    if (given or name in _WHOLE_NUMBERS) and all(isinstance(v, int) and abs(v) < 2**63 for v in given):
        return pd.Series(values, dtype="int64" if len(given) == len(values) else "Int64")
    return pd.Series([math.nan if value is None else float(value) for value in values], dtype=float)
