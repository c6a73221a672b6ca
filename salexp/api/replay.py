"""Drawing one trial of a stored cell again."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from salexp.errors import InputError
from salexp.estimators.cell import Cell
from salexp.planning.sweep import cells_of
from salexp.storage.store import Store
from salexp.storage.table import read_results

if TYPE_CHECKING:
    from salexp.estimators.plain import Trial

# Keys that a stored name has and that follow from the others.
_DERIVED = ("regime", "theta", "part", "family.source", "decoder.source")


def replay_row(out: Path, row: int, number: int | None) -> tuple[Cell, int, "Trial"]:
    """The cell in that row of the table, and its trial of that number, or else its first error."""
    table = read_results(out)
    if row >= len(table):
        raise InputError(
            f"row={row} is not in {out / 'results.csv'}, whose rows run from 0 to {len(table) - 1}"
        )
    stored = table.iloc[row]
    if stored["method"] != "plain":
        raise InputError(
            f"row={row} has method={stored['method']}; only trials of method=plain can be replayed"
        )
    cell, trials = _rebuilt(out, stored["cell"]), int(stored["trials"])
    from salexp.estimators.plain import replay

    if number is None and not stored["errors"]:
        raise InputError(f"row={row} has no error in its {trials} trials; give trial=0 or another number")
    if number is not None and number >= trials:
        raise InputError(f"trial={number} is not among the {trials} trials of row={row}, which count from 0")
    number = _first_error(cell) if number is None else number
    return cell, number, replay(cell, number, np.zeros(1, np.uint8))


def _rebuilt(out: Path, key: str) -> Cell:
    record = Store(out).read(key)
    if record is None:
        raise InputError(f"the store under {out} has no record {key}; run the study again")
    for name in record.names:
        settings = {k: v for k, v in name.items() if k not in _DERIVED and not k.startswith("regime.")}
        if (cell := cells_of(settings)[0]).key == key:
            return cell
    raise InputError(
        "this row's plug-in, data file or random stream has changed since it was run; run it again"
    )


def _first_error(cell: Cell) -> int:
    from salexp.estimators.methods import seconds_per_trial
    from salexp.estimators.plain import simulate

    # Short runs, so that Ctrl-C is heard between them.
    first, size = 0, int(0.2 / seconds_per_trial("plain", cell.model, cell.n + cell.n_q, cell.decoder)) + 1
    while not len(errors := simulate(cell, first, size, 1, np.zeros(1, np.uint8)).positions):
        first += size
    return first + int(errors[0])
