"""Results as text, JSON, CSV and LaTeX."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

lazy import pandas as pd

from salexp._util.keys import Key, Settings, read
from salexp._util.parameters import show
from salexp.api.run import Results
from salexp.cli.latex import tabular
from salexp.composing.verbs import Verb
from salexp.errors import notices
from salexp.storage.columns import NAMES, RESULTS
from salexp.storage.spreadsheets import to_csv
from salexp.storage.table import rows_in

FORMAT = "format"
_FORMAT_KEY = {FORMAT: Key(Literal["text", "json", "csv", "latex"], "text")}
_SHOWN = ("trials", "errors", "p_error", "ci_low", "ci_high", "theorem3_bound", "theorem5_bound")


def with_format(verb: Verb) -> Verb:
    """The verb with the command line's own key."""
    return replace(verb, keys={**verb.keys, **_FORMAT_KEY})


def taken_format(settings: Settings) -> str:
    """The format that the settings ask for, which is removed from them."""
    chosen = read(settings, _FORMAT_KEY)[FORMAT]
    settings.pop(FORMAT, None)
    return chosen


def print_json(content: object) -> None:
    """Strict JSON, in which an infinity is the string "Infinity"."""
    print(json.dumps(json.loads(json.dumps(content), parse_constant=str), indent=2))


def print_json_answers(answers: list[dict[str, Any]]) -> None:
    """One object, or for a sweep a list."""
    print_json(answers if len(answers) > 1 else answers[0])


def print_table(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str], form: str, notes: Sequence[str] = ()
) -> None:
    """The columns `names` for a reader, as text or LaTeX, with notes below."""
    cells = [[number_text(row.get(name), row.get(f"log10_{name}")) for name in names] for row in rows]
    if form == "latex":
        print(tabular(names, cells, notes))
        return
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    print(*("  ".join(map(str.rjust, row, widths, strict=True)) for row in (names, *cells)), *notes, sep="\n")


def print_frame(frame: pd.DataFrame, names: Sequence[str], form: str) -> None:
    """All of a table for a program, or the columns `names` for a reader."""
    if form == "csv":
        print(to_csv(frame).decode(), end="")
        return
    kept = [name for name in frame if form == "json" or name.removeprefix("log10_") in names]
    rows = rows_in(frame[kept])
    if form == "json":
        print_json(rows)
    else:
        print_table(rows, names, form)


def print_results(results: Results, form: str) -> None:
    """The main columns of the table, and where the files are. `row` is what `salexp replay` takes."""
    frame = results.frame
    extra = [name for name in frame if name not in (*NAMES, *RESULTS) and not _is_implied(frame, name)]
    varying = [name for name in ("method", "seed") if frame[name].nunique() > 1]
    names = ["family", "decoder", *extra, *varying, "n", "d", "k"]
    names += [name for name in _SHOWN if _says_something(frame, name)]
    if (frame["status"] != "done").any():
        names.append("status")
    if form == "text":
        frame, names = frame.assign(row=range(len(frame))), ["row", *names]
    print_frame(frame, names, form)
    if results.files:
        notices.info(f"wrote {', '.join(map(str, results.files))}")


def _is_implied(frame: pd.DataFrame, name: str) -> bool:
    """A plug-in's digest says nothing where its name tells it apart."""
    group, _, key = name.partition(".")
    return key == "source" and frame.groupby(group)[name].nunique().max() <= 1


def _says_something(frame: pd.DataFrame, name: str) -> bool:
    """A column says nothing if it is empty, a vacuous bound, or the interval of an exact rate."""
    column = frame[name].dropna()
    if name == "theorem3_bound":
        return bool((column < 1).any())
    if name == "theorem5_bound":
        return bool((column > 0).any())
    if name in ("ci_low", "ci_high"):
        return not column.empty and not frame["log10_ci_low"].equals(frame["log10_ci_high"])
    return not column.empty


def number_text(value: object, log10: object = None) -> str:
    """A cell of a table. A probability too small for a float comes from its logarithm."""
    if isinstance(log10, float) and -math.inf < log10 < -300:
        return f"{10 ** (log10 % 1):.3g}e{math.floor(log10)}"
    if isinstance(value, int) and abs(value) >= 10**12:
        value = float(value)
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else show(value)
