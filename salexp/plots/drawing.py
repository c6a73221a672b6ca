"""Table in, figure out. pandas and matplotlib are loaded only when they are needed."""

import io
from collections.abc import Mapping
from dataclasses import replace

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from salexp.errors import InputError
from salexp.plots.view import MEASURES, View
lazy from salexp.plots.arrangement import Arrangement, arrange
lazy from salexp.plots.blocks import draw_block
lazy from salexp.plots.own_axes import OwnAxes
lazy from salexp.plots.sheet import Sheet
lazy from salexp.plots.style import LARGE, house_style
lazy from salexp.storage.columns import RESULTS

ONE_PANEL, MANY_PANELS = 4.6, 7.2  # widths, in inches
MAX_PARTS = 8

Views = Mapping[str | None, View]  # by part; a study without parts has its view under None


def draw_on(axes: object, frame: pd.DataFrame, view: View) -> Figure:
    """Draw on the user's own axes."""
    if view.width:
        raise InputError(f"width={view.width:g} is for a new figure; ax has a size already")
    surface = OwnAxes(axes, view.title)
    if len(surface.axes) == 1 and view.panel is None:
        view = replace(view, panel=())
    draw_block(surface, arrange(frame, view))
    return surface.finish()


def draw_parts(frame: pd.DataFrame, views: Views, *, incomplete: bool = False) -> Figure:
    """Draw a block for each part of a study.

    Parameters
    ----------
    frame : DataFrame
        The results.
    views : dict
        The view of each part, or under None that of a study without parts.
    incomplete : bool
        The table is only some of the study, as in a shard. It may lack the columns, the rows or the second
        axis that a view needs; a plainer view is then drawn.
    """
    parts = _arrange_parts(frame, views, incomplete=incomplete)
    panelled = any(len(part.split(part.rows, part.panel)) > 1 for part in parts)
    widths = [part.view.width for part in parts if part.view.width]
    with house_style():
        sheet = Sheet(next(iter(widths), MANY_PANELS if panelled else ONE_PANEL))
        for part in parts[:MAX_PARTS]:
            sheet.heading(part.view.title or "")
            draw_block(sheet, part)
        if len(parts) > MAX_PARTS:
            sheet.text(f"The first {MAX_PARTS} of {len(parts)} parts are drawn.", LARGE)
        return sheet.finish()


def check_views(parameters_frame: pd.DataFrame, views: Views) -> None:
    """Refuse a bad view on a table that has no results yet. A condition on a result passes."""
    checkable = {}
    for part, view in views.items():
        where = tuple(condition for condition in view.where if condition.column not in RESULTS)
        checkable[part] = replace(view, where=where)
    _arrange_parts(parameters_frame.assign(**dict.fromkeys(RESULTS)), checkable, incomplete=False)


def render(figure: Figure) -> dict[str, bytes]:
    """The content of a "png" and of a "pdf" file. The same figure gives the same bytes."""
    contents = {}
    for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        with house_style(), io.BytesIO() as file:
            figure.savefig(file, format=suffix, metadata=metadata)
            contents[suffix] = file.getvalue()
    return contents


def _arrange_parts(frame: pd.DataFrame, views: Views, *, incomplete: bool) -> list[Arrangement]:
    arrangements = []
    for rows, view in _split_parts(frame, views):
        try:
            arrangements.append(arrange(rows, view))
        except InputError:
            if not incomplete:
                raise
            plainer = View(y=view.y if view.y in MEASURES else None, title=view.title, width=view.width)
            arrangements.append(arrange(rows, plainer))
    return arrangements


def _split_parts(frame: pd.DataFrame, views: Views) -> list[tuple[pd.DataFrame, View]]:
    """Each part's rows and view, in the order of `views`."""
    if None in views or "part" not in frame or frame.empty:
        return [(frame, next(iter(views.values())))]
    names = frame["part"].astype(object).fillna("").astype(str)
    parts = []
    for name in dict.fromkeys([*views, *names]):
        # The store can hold rows of other studies, which no view describes.
        view = views.get(name, View())
        if (names == name).any():
            parts.append((frame[names == name], replace(view, title=view.title or name)))
    return parts
