"""Results as text and as JSON."""

import json
import math
from collections.abc import Sequence
from typing import Any

from salexp._util.parameters import show
from salexp.api.run import Results
from salexp.errors import notices
from salexp.storage.columns import NAMES, RESULTS, values_in

_SHOWN = ("trials", "errors", "p_error", "ci_low", "ci_high", "theorem3_bound", "theorem5_bound")


def print_json(content: object) -> None:
    """Strict JSON, in which an infinity is the string "Infinity"."""
    print(json.dumps(json.loads(json.dumps(content), parse_constant=str), indent=2))


def print_json_answers(answers: list[dict[str, Any]]) -> None:
    """One object, or for a sweep a list."""
    print_json(answers if len(answers) > 1 else answers[0])


def print_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (
        "  ".join(text.rjust(width) for text, width in zip(row, widths, strict=True))
        for row in (header, *rows)
    )
    print("\n".join(lines))


def print_results(results: Results) -> None:
    """The main columns of the table, and where the files are. `row` is what `salexp replay` takes."""
    frame = results.frame
    extra = [name for name in frame if name not in (*NAMES, *RESULTS)]
    varying = [name for name in ("method", "seed") if frame[name].nunique() > 1]
    names = ["family", "decoder", *extra, *varying, "n", "d", "k"]
    names += [name for name in _SHOWN if frame[name].notna().any()]
    if (frame["status"] != "done").any():
        names.append("status")
    table = {name: values_in(frame[name]) for name in frame}
    powers = {name: table.get(f"log10_{name}", [None] * len(frame)) for name in names}
    columns = [list(map(number_text, table[name], powers[name])) for name in names]
    print_columns(["row", *names], [[str(i), *row] for i, row in enumerate(zip(*columns, strict=True))])
    notices.info(f"wrote {', '.join(map(str, results.files))}")


def number_text(value: object, log10: object = None) -> str:
    """A cell of a table. A probability too small for a float comes from its logarithm."""
    if isinstance(log10, float) and -math.inf < log10 < -300:
        return f"{10 ** (log10 % 1):.3g}e{math.floor(log10)}"
    if isinstance(value, int) and abs(value) >= 10**12:
        value = float(value)
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else show(value)
