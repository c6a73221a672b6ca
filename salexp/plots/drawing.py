"""Table in, figure out. matplotlib is loaded only when something is drawn."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from salexp.errors import InputError
from salexp.plots.view import MEASURES, View

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from salexp.plots.layout import Layout
    from salexp.plots.sheet import Sheet

ONE_PANEL, MANY_PANELS = 4.6, 7.2  # inches
MAX_PARTS = 8


def plot(
    frame: "pd.DataFrame",
    *,
    x: str | None = None,
    y: str | None = None,
    hue: str | Sequence[str] | None = None,
    panel: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    bounds: str | Sequence[str] | None = None,
    width: float | None = None,
    kind: str = "auto",
    title: str | None = None,
) -> "Figure":
    """Draw error rates against whatever was swept, beside the bounds.

    Parameters
    ----------
    frame : DataFrame
        From `salexp.run`, or read from a results.csv.
    x : str, optional
        The key on the horizontal axis; by default n, or else the most swept number.
    y : {"error", "linear", "slope", "overlap"} or str, optional
        The error probability on a logarithmic or a linear axis, −(1/n)·ln p beside the exponent, or the
        mean overlap. A swept key, such as "d", gives a phase diagram.
    hue, panel : str or list of str, optional
        The keys that tell curves apart, and those that make panels. Any other key that varies is added to
        one of them, so rows that differ in a parameter are never joined.
    where : str, list of str or dict, optional
        The rows to keep, as in ``"decoder=mld,n>=50"`` or ``{"d": [10, 100]}``.
    bounds : str or list of str, optional
        Any of "theorem3", "upper", "rate", "theorem5", "lower" and "printed"; or "all" or "none".
    width : float, optional
        In inches. The type keeps its size.
    kind : {"auto", "curves", "phase"}
        "auto" draws a phase diagram when two numbers each take five values or more.
    title : str, optional

    Returns
    -------
    matplotlib.figure.Figure
        Unknown to pyplot. A notebook shows it, and its `savefig` writes it.

    Raises
    ------
    InputError
        If an argument is not among its choices, which the message lists.
    """
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"plot takes the data frame that salexp.run returns, not a {type(frame).__name__}")
    given = {"x": x, "y": y, "hue": hue, "panel": panel, "where": where, "bounds": bounds}
    given |= {"width": width, "kind": kind, "title": title}  # type: ignore[dict-item]
    return _figure([_arranged(frame, View.of({f"view.{name}": value for name, value in given.items()}))])


def draw_parts(
    frame: "pd.DataFrame", views: Mapping[str | None, View], *, incomplete: bool = False
) -> "Figure":
    """A block for each part of a study. A study without parts has its view under None."""
    parts = _parts(frame, views)
    return _figure([_arranged(rows, _for_shard(rows, view) if incomplete else view) for rows, view in parts])


def check_views(parameters_frame: "pd.DataFrame", views: Mapping[str | None, View]) -> None:
    """Refuse a bad view on a table that has no results yet."""
    from salexp.storage.columns import RESULTS

    for rows, view in _parts(parameters_frame, views):
        _arranged(rows, replace(view, where=tuple(c for c in view.where if c.key not in RESULTS)))


def render(figure: "Figure") -> dict[str, bytes]:
    """The content of a "png" and a "pdf" file. The same figure gives the same bytes."""
    contents = {}
    for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        with house_style():
            figure.savefig(content, format=suffix, dpi=220, metadata=metadata)
        contents[suffix] = content.getvalue()
    return contents


@contextmanager
def house_style() -> Iterator[None]:
    """matplotlib's defaults, whatever the user's own are, which come back afterwards."""
    from matplotlib import style

    # Journals refuse the default Type 3 fonts.
    with style.context(["default", {"pdf.fonttype": 42, "hatch.linewidth": 0.4}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _parts(frame: "pd.DataFrame", views: Mapping[str | None, View]) -> list[tuple["pd.DataFrame", View]]:
    if None in views or "part" not in frame:
        parts = [(frame, next(iter(views.values())))]
    else:
        # The store can hold rows of other studies, which no part describes.
        names = frame["part"].astype(object).where(frame["part"].notna(), "").astype(str)
        parts = []
        for name in dict.fromkeys([*filter(set(names).__contains__, views), *names]):
            view = views.get(name) or View.of({})
            parts.append((frame[names == name], replace(view, title=view.title or name)))
    return parts


def _for_shard(rows: "pd.DataFrame", view: View) -> View:
    """A shard may lack the columns, the rows or the second axis that the whole study's view needs."""
    try:
        _arranged(rows, view)
    except InputError:
        return replace(View.of({}), y=view.y if view.y in MEASURES else None, title=view.title)
    return view


def _arranged(frame: "pd.DataFrame", view: View) -> tuple["Layout | None", View]:
    from salexp.plots.layout import arrange

    return None if frame.empty else arrange(frame, view), view


def _figure(blocks: list[tuple["Layout | None", View]]) -> "Figure":
    from salexp.plots.sheet import Sheet

    blocks = blocks or [(None, View.of({}))]
    panelled = any(layout and len(layout.groups(layout.panel, layout.frame)) > 1 for layout, _ in blocks)
    width = next((view.width for _, view in blocks if view.width), MANY_PANELS if panelled else ONE_PANEL)
    with house_style():
        sheet = Sheet(width)
        for layout, view in blocks[:MAX_PARTS]:
            sheet.heading(view.title or "")
            draw_layout(sheet, layout, view, 0.72)
        if len(blocks) > MAX_PARTS:
            sheet.text(f"The first {MAX_PARTS} of {len(blocks)} parts are drawn.")
        return sheet.finish()


def draw_layout(sheet: "Sheet", layout: "Layout | None", view: View, aspect: float) -> list["Axes"]:
    from salexp.plots.curves import draw_curves
    from salexp.plots.phase import draw_phase

    if layout is None or layout.frame.empty:
        sheet.text("There are no rows to draw.")
        return []
    sheet.note(layout.caption)
    return (draw_phase if layout.is_phase else draw_curves)(sheet, layout, view.bounds, aspect)
