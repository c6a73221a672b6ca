"""The answers of `theory` and `samplesize` as a table, and as a file under `out`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd

from salexp._util.keys import Settings, read
from salexp.composing.verbs import OUT
from salexp.errors import notices
from salexp.storage.folder import check_folder, write_output
from salexp.storage.spreadsheets import answers_to_csv
from salexp.storage.table import typed_column


def checked_out(settings: Settings) -> Path | None:
    """The folder that the settings give, if any."""
    if settings.get("out") is None:
        return None
    out = read(settings, {"out": OUT})["out"]
    check_folder(out)
    return out


def in_order(answers: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The answers with the same keys: the family first, and with the decoder the parameters of each."""
    names = dict.fromkeys(name for answer in answers for name in answer)
    leading = [
        name for group in ("family", "regime", "decoder") for name in names if name.split(".")[0] == group
    ]
    return [{name: answer.get(name) for name in (*leading, *names)} for answer in answers]


def frame_of_answers(answers: Sequence[dict[str, Any]]) -> pd.DataFrame:
    rows = in_order(answers)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return pd.DataFrame(
        {
            name: values if any(isinstance(value, list) for value in values) else typed_column(name, values)
            for name, values in columns.items()
        }
    )


def write_answers(answers: Sequence[dict[str, Any]], path: Path) -> None:
    write_output(path, answers_to_csv(in_order(answers)))
    notices.info(f"wrote {path}")
