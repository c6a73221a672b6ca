"""`plot`: stored results drawn again, without sampling."""

from pathlib import Path
from typing import TYPE_CHECKING

from salexp._util.keys import Key, Settings, flatten, read
from salexp._util.parameters import Flag
from salexp.composing.verbs import OUT, Verb
from salexp.planning.parts import overridden, parts_of
from salexp.plots.drawing import draw_parts, render
from salexp.plots.view import VIEW_KEYS, View
from salexp.storage.ledger import whole_store, with_current_bounds
from salexp.storage.results import PLOT, read_config, read_results, table_bytes, write_beside
from salexp.storage.store import Store

if TYPE_CHECKING:
    import pandas as pd

VERB = Verb(keys={"out": OUT, "all": Key(Flag, False), **VIEW_KEYS})


def replot(settings: Settings) -> list[Path]:
    """Draw the table under `out`, or all of its store, with the saved view under the given one."""
    options = read(settings, VERB.keys)
    out = options["out"]
    frame = whole_store(Store(out)) if options["all"] else with_current_bounds(read_results(out), Store(out))
    return save_plot(frame, overridden(flatten(read_config(out) or {}), settings), out, table_bytes(out))


def save_plot(frame: "pd.DataFrame", settings: Settings, out: Path, table: bytes | None) -> list[Path]:
    """Write the figure, with a block for each part of the study, beside the `table` that it describes."""
    figure = draw_parts(frame, views_of(settings), incomplete=bool(settings.get("shard")))
    return write_beside(
        out, table, {f"{PLOT}.{suffix}": content for suffix, content in render(figure).items()}
    )


def views_of(settings: Settings) -> dict[str | None, View]:
    return {name: View.of(part) for name, part in parts_of(settings).items()}
