"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

lazy import pandas as pd

from salexp._util.parameters import show
from salexp.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(frame: pd.DataFrame) -> bytes:
    texts = frame.select_dtypes(include=["object", "string"])
    safe = frame.assign(**{name: texts[name].map(_as_text) for name in texts})
    return safe.to_csv(index=False, lineterminator="\n").encode()


def rows_to_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def answers_to_csv(answers: Sequence[Mapping[str, object]]) -> bytes:
    """Answers that all have the same keys, without loading pandas."""
    rows = ([show(v) if isinstance(v, list | tuple) else v for v in answer.values()] for answer in answers)
    return rows_to_csv([answers[0], *rows])


def read_csv(path: Path, as_text: bool = False) -> pd.DataFrame:
    """What `to_csv` wrote, with the types that pandas guesses or all as text."""
    try:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=object if as_text else None)
    except ValueError as error:
        raise InputError(f"{path} is not a table: {error}") from error
    return frame.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)


def _as_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
