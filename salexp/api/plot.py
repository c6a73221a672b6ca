"""A study's views: checking them before a run, and saving its figure afterwards."""

from pathlib import Path
from typing import TYPE_CHECKING

from salexp._util.files import write_atomically
from salexp._util.keys import Settings
from salexp.planning.sweep import cells_of, parts_of
from salexp.plots.drawing import check_views, draw_parts, render
from salexp.plots.view import View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def check_view(settings: Settings, folders: tuple[Path, ...] = ()) -> None:
    """Refuse a bad view before any trial, by laying out the study's cells without their results."""
    views = _views(settings)
    if any(view.arranges for view in views.values()):
        from salexp.storage.table import frame_of

        check_views(frame_of([cell.settings for cell in cells_of(settings, folders)]), views)


def save_plots(frame: "pd.DataFrame", settings: Settings, out: Path) -> list[Path]:
    """Write error_rate.png and .pdf under `out`, with a block for each part of the study."""
    figure = draw_parts(frame, _views(settings), incomplete=bool(settings.get("shard")))
    return save_figure(figure, out / "error_rate")


def save_figure(figure: "Figure", stem: Path) -> list[Path]:
    """Write `stem`.png and `stem`.pdf."""
    return [
        write_atomically(stem.with_name(f"{stem.name}.{suffix}"), content)
        for suffix, content in render(figure).items()
    ]


def _views(settings: Settings) -> dict[str | None, View]:
    return {name: View.of(part) for name, part in parts_of(settings).items()}
