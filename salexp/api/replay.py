"""`replay`: one trial of a stored cell, drawn again and written out."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from salexp._util.keys import AUTO, Key, read
from salexp._util.parameters import Index, show
from salexp.composing.settings import from_python
from salexp.composing.verbs import OUT, Verb
from salexp.decoders.costs import SearchSize, check_memory
from salexp.errors import InputError
from salexp.estimators.cell import Cell
from salexp.estimators.registry import METHODS
from salexp.storage.ledger import stored_cell
from salexp.storage.results import TABLE, read_results, table_bytes, write_beside
from salexp.storage.store import Store
lazy from salexp.estimators.trials import Trial, redraw, simulate

VERB = Verb(
    keys={"row": Key(Index, 0), "trial": Key(Index | Literal["first_error"], "first_error"), "out": OUT}
)
BYTES_PER_TEXT = 200  # Python's own, for each row and each column's name


def replay(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> dict[str, Any]:
    """Write one trial of a stored run under ``<out>/replay``, as `salexp replay` does.

    Parameters
    ----------
    settings : mapping, optional
        Keys.
    **keys
        out : path, default "results/run"
        row : int, default 0
            A row of results.csv, counting from 0.
        trial : int or "first_error", default "first_error"

    Returns
    -------
    dict
        The `trial`, its `true_set` and `decoded_set`, whether that is an `error`, the file of its `rows`,
        and a command to `decode` them.

    Examples
    --------
    >>> import salexp, tempfile
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = salexp.run(n=3, out=out, plot=False)
    ...     salexp.replay(out=out)["error"]
    True
    """
    options = read(from_python(VERB, settings, keys).settings, VERB.keys)
    out, row = options["out"], options["row"]
    table, stored = table_bytes(out), _stored_row(out, row)
    cell = stored_cell(Store(out), stored["cell"])
    check_memory(
        replay_bytes(cell), f"{cell.rows} rows of d={show(cell.model.d)} columns", "replay a smaller cell"
    )
    number = _trial_number(cell, options["trial"], row, int(stored["trials"]), int(stored["errors"]))

    trial = redraw(cell, number, np.zeros(1, np.uint8))
    stem = f"replay/row{row}_trial{number}"
    content = {
        "trial": number,
        "true_set": [f"x{column}" for column in trial.salient],
        "decoded_set": [f"x{column}" for column in trial.decoded],
        "error": trial.errs,
        "rows": str(out / f"{stem}.csv"),
        "decode": _decode_command(cell, out / f"{stem}.csv"),
    }
    files = {
        f"{stem}.csv": _rows_as_csv(trial),
        f"{stem}.json": f"{json.dumps(content, indent=2)}\n".encode(),
    }
    write_beside(out, table, files)
    return content


def replay_bytes(cell: Cell) -> int:
    size = SearchSize(alphabet=cell.model.alphabet, d=cell.model.d, k=cell.model.k, rows=cell.rows)
    return (
        cell.method.bytes(cell) + size.d * size.unpacked_column_bytes + (size.d + size.rows) * BYTES_PER_TEXT
    )


def _stored_row(out: Path, row: int) -> dict[str, Any]:
    table = read_results(out)
    if row >= len(table):
        raise InputError(f"row={row} is not in {out / TABLE}, whose rows run from 0 to {len(table) - 1}")
    stored = table.iloc[row].to_dict()
    replayable = [name for name, method in METHODS.items() if method.can_replay]
    if stored["method"] not in replayable:
        raise InputError(
            f"row={row} has method={stored['method']}; only method={','.join(replayable)} can be replayed"
        )
    return stored


def _trial_number(cell: Cell, wanted: int | str, row: int, trials: int, errors: int) -> int:
    if isinstance(wanted, int):
        if wanted >= trials:
            raise InputError(
                f"trial={wanted} is not among the {trials} trials of row={row}, which count from 0"
            )
        return wanted
    if not errors:
        raise InputError(f"row={row} has no error in its {trials} trials; give trial=0 or another number")

    # Short runs, so that Ctrl-C is heard between them.
    size = int(0.2 / cell.method.seconds_per_trial(cell)) + 1
    for first in range(0, trials, size):
        found = simulate(cell, first, min(size, trials - first), 1, np.zeros(1, np.uint8))
        if len(found.positions):
            return first + int(found.positions[0])
    raise InputError(
        f"none of the {trials} trials of row={row} errs now, so its plug-in depends on something that has "
        "changed; run it again with another out"
    )


def _rows_as_csv(trial: Trial) -> bytes:
    spellings = np.array([f"{symbol}," for symbol in range(256)], "S4")
    lines = ["".join(f"x{column}," for column in range(trial.x.shape[1])).encode() + b"class\n"]
    for rows, label in ((trial.x, b"1\n"), (trial.y, b"0\n")):
        # NumPy pads the shorter spellings with zero bytes.
        lines += [spellings[row].tobytes().replace(b"\0", b"") + label for row in rows]
    return b"".join(lines)


def _decode_command(cell: Cell, path: Path) -> str:
    decoder = {key: value for key, value in cell.settings.items() if key.startswith("decoder")}
    decoder.pop("decoder.source", None)
    if cell.decoder.needs_model:
        decoder = {"decoder": "mld"}
    k = cell.model.k if cell.decoder.told_k else AUTO
    keys = {"data": path, "label": "class", "k": k, "rank": "score", **decoder}
    return shlex.join(["salexp", "decode", *(f"{key}={show(value)}" for key, value in keys.items())])
