"""Write out one trial of a stored run: its rows, its true set and its decoded set.

`row` is a row of results.csv and `trial` a trial's number, both counting from 0, or trial=first_error.
The files go under <out>/replay.
"""

import json
import shlex
from typing import Annotated, Literal

import numpy as np

from salexp._util.parameters import Within, show
from salexp.api.replay import replay_row
from salexp.cli.config import parse_for
from salexp.cli.output import print_json
from salexp.planning.schema import FORMAT, OUT, Key
from salexp.planning.settings import read
from salexp.storage.outputs import write_rows

_Index = Annotated[int, Within(0)]
KEYS = {
    "row": Key(_Index, 0),
    "trial": Key(_Index | Literal["first_error"], "first_error"),
    "out": OUT,
    "format": FORMAT,
}


def main(arguments: list[str]) -> None:
    options = read(parse_for(arguments, KEYS).settings, KEYS)
    row, wanted = options["row"], options["trial"]
    cell, number, trial = replay_row(options["out"], row, None if wanted == "first_error" else wanted)
    path = options["out"] / "replay" / f"row{row}_trial{number}.csv"
    names = [f"x{column}" for column in range(cell.model.d)]
    rows = np.column_stack([np.vstack([trial.x, trial.y]), np.repeat([1, 0], [cell.n, cell.n_q])])
    write_rows(path, [[*names, "class"], *rows.tolist()])

    own = {
        key: value
        for key, value in cell.settings.items()
        if key.startswith("decoder") and key != "decoder.source"
    }
    own["decoder"] = "mld" if cell.decoder.kind == "bayes" else own["decoder"]
    keys = {"data": path, "label": "class", "k": cell.model.k, "rank": "score", **own}
    content = {
        "trial": number,
        "true_set": [names[column] for column in trial.salient],
        "decoded_set": [names[column] for column in trial.decoded],
        "error": trial.salient != trial.decoded,
        "rows": str(path),
        "decode": shlex.join(["salexp", "decode", *(f"{key}={show(value)}" for key, value in keys.items())]),
    }
    path.with_suffix(".json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    if options["format"] == "json":
        print_json(content)
        return
    for key, value in content.items():
        print(f"{key.replace('_', ' '):<13}{', '.join(value) if isinstance(value, list) else show(value)}")
