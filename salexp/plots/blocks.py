"""One table's block of a figure: its caption, its panels and its legends."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from salexp.plots.arrangement import MAX_PANELS, Arrangement
from salexp.plots.curves import draw_curves
from salexp.plots.labels import label_of
from salexp.plots.marks import is_approximate
from salexp.plots.phase import draw_phase
from salexp.plots.sheet import Surface
from salexp.plots.style import LARGE, spread
from salexp.plots.view import MEASURES
from salexp.storage.columns import EXACT_METHODS


def draw_block(sheet: Surface, arrangement: Arrangement, aspect: float = 0.72) -> dict[Axes, pd.DataFrame]:
    """Draw curves or a phase diagram, and return each panel's rows. `aspect` is height over width."""
    if arrangement.rows.empty:
        sheet.text("There are no rows to draw.", LARGE)
        return {}
    sheet.caption(_caption(arrangement))
    groups = arrangement.split(arrangement.rows, arrangement.panel)
    shown = spread(list(groups), MAX_PANELS)
    titles = [_title(arrangement, values, groups[values]) for values in shown]
    if arrangement.y not in MEASURES and not is_approximate(arrangement.rows).all():
        titles = [
            _qualified(title, is_approximate(groups[values]).any())
            for title, values in zip(titles, shown, strict=True)
        ]
    draw, stretch = (draw_curves, 1) if arrangement.y in MEASURES else (draw_phase, 1.2)
    grid = sheet.panels(titles, stretch * aspect)
    panels = {axes: groups[values] for axes, values in zip(grid, shown, strict=True)}
    draw(sheet, arrangement, panels)
    sheet.note_selection(shown, groups, "panels are drawn")
    return panels


def _caption(arrangement: Arrangement) -> str:
    """What all the rows share."""
    rows, shared = arrangement.rows, arrangement.shared(arrangement.rows)
    caption = label_of(list(shared), list(shared.values()), unnamed=())
    if rows["method"].isin(EXACT_METHODS).all():
        return f"{caption}, exact"
    return _qualified(caption, is_approximate(rows).all())


def _title(arrangement: Arrangement, values: tuple[object, ...], rows: pd.DataFrame) -> str:
    """A panel's own values, and whatever else is fixed within it that the caption cannot say."""
    own = dict(zip(arrangement.panel, values, strict=True))
    captioned = arrangement.shared(arrangement.rows)
    own |= {name: value for name, value in arrangement.shared(rows).items() if name not in captioned}
    order = ["part", *arrangement.described]
    names = sorted(own, key=lambda name: order.index(name) if name in order else len(order))
    return label_of(names, [own[name] for name in names])


def _qualified(text: str, approximate: np.bool_) -> str:
    return f"{text}, approximate".removeprefix(", ") if approximate else text
