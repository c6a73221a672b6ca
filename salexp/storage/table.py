"""The results table: one row a cell, in an order that depends on the cells alone."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from salexp._util.parameters import show
from salexp.bounds.columns import COLUMNS as THEORY_COLUMNS
from salexp.errors import InputError
from salexp.estimators.tallies import Tally
from salexp.planning.settings import Settings
from salexp.storage.columns import MEASURED, NAMES, RESULTS, sort_key
from salexp.storage.store import Record

if TYPE_CHECKING:
    import pandas as pd

_WHOLE_NUMBERS = ("n", "d", "k", "seed", "trials", "errors", "theorem3_from_n", "theorem5_to_n")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, Any]


def row_of(settings: Settings, tally: Tally, done: bool, theory: dict[str, Any], key: str) -> Row:
    row = {"status": "done"} | tally.columns(settings["k"]) | ({} if done else {"status": "partial"})
    return settings | row | {name: theory.get(name) for name in THEORY_COLUMNS} | {"cell": key}


def stored_rows(records: list[Record], pool: bool = False) -> list[Row]:
    """Every stored cell at its furthest tally. With `pool`, cells that differ only in seed are summed."""
    groups: dict[str, dict[str, tuple[Settings, Record]]] = defaultdict(dict)
    for record in records:
        for name in record.names:
            settings = name | {"stream": record.identity["stream"]}
            shared = [{**part, "seed": None} if pool else part for part in (settings, record.identity)]
            groups[repr([sorted(part.items()) for part in shared])][record.key] = settings, record
    rows = []
    for group in groups.values():
        members = sorted(group.values(), key=lambda member: member[0].get("seed", 0))
        (settings, record), tallies = members[0], [record.tallies[-1] for _, record in members]
        if len(members) > 1:
            settings = settings | {"seed": "+".join(str(settings["seed"]) for settings, _ in members)}
        done = all(record.finished and not record.progress for _, record in members)
        rows.append(row_of(settings, sum(tallies[1:], tallies[0]), done, record.theory, record.key))
    return rows


def telling(rows: list[Row]) -> list[str]:
    """The parameters beyond the standard columns that tell two rows apart, or that an axis is made of."""
    values: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for key in row.keys() - {*NAMES, *RESULTS}:
            values[key].add(repr(row[key]))
    # A plot needs the regime, and the part, even when there is only one.
    usual = {"regime": {"'grid'"}, "ratio": {"1.0"}, "decoder.smoothing": {"0.0"}}
    shaping = [key for key in values if key in (*usual, "part", "theta") or key.startswith("regime.")]
    kept = {key for key in shaping if values[key] != usual.get(key, {"None"})}
    # A file's path is no concern of the numbers: its digest stands for it.
    return sorted(
        kept | {key for key, seen in values.items() if len(seen) > 1 and not key.endswith("._target_")}
    )


def frame_of(rows: list[Row]) -> "pd.DataFrame":
    import pandas as pd

    extra = telling(rows)
    order = [
        "part",
        "family",
        *(key for key in extra if key not in ("theta", "regime.theta")),
        "method",
        "decoder",
        "k",
        "d",
        "n",
        "seed",
        "regime.theta",
    ]
    if "regime" in extra:
        # Where the regime works d and k out from n, they rise with it and the order is the same.
        order.append("cell")
    rows = sorted(rows, key=lambda row: [sort_key(row.get(key)) for key in order])
    columns = [*NAMES, *MEASURED, *THEORY_COLUMNS[:6], *extra, *RESULTS[len(MEASURED) + 6 :]]
    return pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in columns})


def _column(name: str, values: list[Any]) -> "pd.Series":
    import pandas as pd

    given = [value for value in values if value is not None]
    if any(isinstance(value, str | list | tuple | dict) for value in given):
        return pd.Series([value if value is None else show(value) for value in values], dtype=object)
    if name == "theorem5_printed_valid" or (given and all(isinstance(value, bool) for value in given)):
        return pd.Series(values, dtype="boolean")
    if (given or name in _WHOLE_NUMBERS) and all(isinstance(v, int) and abs(v) < 2**63 for v in given):
        return pd.Series(values, dtype="int64" if len(given) == len(values) else "Int64")
    return pd.Series([math.nan if value is None else float(value) for value in values], dtype=float)


def as_text(text: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{text}" if isinstance(text, str) and text.startswith(_FORMULA_STARTS) else text


def to_csv(frame: "pd.DataFrame") -> str:
    texts = frame.select_dtypes(include=["object", "string"])
    return frame.assign(**{name: texts[name].map(as_text) for name in texts}).to_csv(
        index=False, lineterminator="\n"
    )


def read_results(out: Path) -> "pd.DataFrame":
    import pandas as pd

    path = out / "results.csv"
    if not path.is_file():
        raise InputError(f"out={out} holds no results.csv; `salexp run` writes one")
    try:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise InputError(f"{path} is not a table: {error}") from error
    if missing := [name for name in (*NAMES, *RESULTS) if name not in frame]:
        raise InputError(
            f"{path} has no column {missing[0]}; `salexp plot all=true` draws from the store instead"
        )
    return frame.replace(r"^'(?=[=+\-@])", "", regex=True)
