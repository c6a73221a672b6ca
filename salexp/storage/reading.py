"""A results.csv read back as the very frame that was written, which pandas' guesses at types do not give."""

from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pandas as pd

from salexp.errors import InputError
from salexp.storage.columns import MEASURED, NAMES, OVERLAP_INTERVAL, RESULTS, values_in
from salexp.storage.results import TABLE, read_results
from salexp.storage.spreadsheets import read_csv
from salexp.storage.store import Store
from salexp.storage.table import column_order, overlap_columns, typed_frame

_TEXT = ("family", "decoder", "method", "part", "status", "cell")
_FLAGS = {"true": True, "false": False}


def read_table(out: Path) -> pd.DataFrame:
    """The table under `out`, with today's columns even if an earlier release wrote it."""
    read_results(out)  # which refuses what is no such table
    # Last columns and lines that a user has added are no part of it.
    written = read_csv(out / TABLE, as_text=True).dropna(subset="cell")
    extra = [name for name in written.loc[:, :"cell"] if name not in (*NAMES, *RESULTS)]
    columns = {name: values_in(written[name]) for name in written}
    for name, texts in columns.items():
        if name not in _TEXT and not (name in extra and _is_stored_as_text(name, columns, Store(out))):
            columns[name] = _parsed(texts)
    _check_values(columns, out / TABLE)
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    if OVERLAP_INTERVAL[0] not in columns:
        rows = [row | overlap_columns(row) for row in rows]
    return typed_frame(rows, column_order(extra))


def _check_values(columns: dict[str, list[Any]], path: Path) -> None:
    """Refuse a table in which an edit has left a gap in a cell's name, or text in place of a number."""
    gaps = [name for name in NAMES if name != "seed" and None in columns[name]]
    texts = [name for name in ("n", "d", "k", *MEASURED) if str in map(type, columns[name])]
    if wrong := gaps + texts:
        raise InputError(f"the column {wrong[0]} of {path} is not as salexp writes it; run the study again")


def _is_stored_as_text(name: str, columns: dict[str, list[Any]], store: Store) -> bool:
    """Only the store can tell a label such as 1 from a number."""
    for key, text in zip(columns["cell"], columns[name], strict=True):
        if text is not None:
            record = store.read(key)
            return record is not None and any(own.get(name) == text for own in record.names)
    return False


def _parsed(texts: list[Any]) -> list[Any]:
    """The values as whole numbers, numbers or flags, if all of them are."""
    for kind in (int, float, lambda text: _FLAGS[text.lower()]):
        with suppress(ValueError, KeyError):
            return [None if text is None else kind(text) for text in texts]
    return texts
