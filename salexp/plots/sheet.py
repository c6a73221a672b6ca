"""A figure built from the top down in inches, so that its type has one size whatever it holds.

matplotlib's constrained layout shares out a height that it is given, whereas here the height follows from
the content. It also measures every tick label, which nearly triples the cost of drawing a small plot.
"""

import io
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransformFrom

from salexp.plots.style import LARGE, SMALL, fit_text, text_width

# In inches: the margins of a panel, which hold its ticks and titles; that of the sheet; and a line of text.
LEFT, RIGHT, BELOW = 0.66, 0.16, 0.44
EDGE = 0.06
LINE = 1.25 * LARGE / 72
_NARROWEST_PANEL = 2.3
_LEGEND_SYMBOL, _LEGEND_GAP = 0.33, 0.12


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


class Surface(ABC):
    """What a block is drawn on."""

    @abstractmethod
    def caption(self, text: str) -> None:
        """Say what all the rows of the next panels share."""

    @abstractmethod
    def text(self, text: str, size: float = SMALL) -> None: ...

    @abstractmethod
    def panels(self, titles: Sequence[str], aspect: float) -> list[Axes]: ...

    @abstractmethod
    def colour_bar(self, shades: Any, **options: Any) -> Colorbar:
        """A horizontal one. The arguments are those of `Figure.colorbar`."""

    @abstractmethod
    def legend(self, artists: Sequence[Artist]) -> None: ...

    def note_selection(self, some: Sized, every: Sized, what: str) -> None:
        """Say so if anything was left out."""
        if len(some) < len(every):
            self.text(f"{len(some)} of {len(every)} {what}; view.where chooses others.")


class Sheet(Surface):
    """Each method adds something below what is there already. Use it inside `house_style`.

    Attributes
    ----------
    depth : float
        How far down the sheet is filled, in inches.
    xy : Transform
        Coordinates in inches, to the right of and below the top left corner.
    """

    def __init__(self, width: float) -> None:
        self.width, self.depth = width, EDGE
        self.figure = NotebookFigure(figsize=(width, 1))
        FigureCanvasAgg(self.figure)
        # `finish` moves the foot of the page, and all that is placed in `xy` follows.
        self._page = Bbox.from_extents(0, 1, width, 0)
        self.xy = BboxTransformFrom(self._page) + self.figure.transFigure
        self._boxes: dict[Axes, Bbox] = {}

    def heading(self, text: str) -> None:
        """Start a block, set off from the one before."""
        if self.depth > EDGE:
            self.depth += 0.1
        self.text(text, LARGE, "bold")

    def text(self, text: str, size: float = SMALL, weight: str = "normal") -> None:
        if text := fit_text(text, self.width - 2 * EDGE, size, weight):
            self.figure.text(EDGE, self.depth, text, size=size, weight=weight, va="top", transform=self.xy)
            self.depth += text_height([text]) + 0.03

    def caption(self, text: str) -> None:
        self.text(text)

    def panels(self, titles: Sequence[str], aspect: float) -> list[Axes]:
        """A grid with a panel for each title. `aspect` is a panel's height over its width."""
        columns = _even_columns(len(titles), self.width / _NARROWEST_PANEL)
        pitch = self.width / columns
        width = pitch - LEFT - RIGHT
        height = min(aspect * max(width, 2.1), 4.5)  # a narrow panel must still hold its axis's title
        titles = [fit_text(title, width + RIGHT, LARGE, lines=3) for title in titles]
        panels = []
        for first in range(0, len(titles), columns):
            row = titles[first : first + columns]
            top = self.depth + text_height(row) + 0.05
            for column, title in enumerate(row):
                self.depth = top
                panels.append(self.axes(column * pitch + LEFT, width, height))
                panels[-1].set_title(title)
        return panels

    def axes(self, left: float, width: float, height: float, below: float = BELOW) -> Axes:
        """One pair of axes, and the margin `below` them."""
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = Bbox.from_extents(left, self.depth + height, left + width, self.depth)
        self.depth += height + below
        # Ticks may be made only when the user saves the figure, outside the house style.
        axes.tick_params(labelsize=SMALL, length=2.5, pad=2, width=0.6)
        return axes

    def colour_bar(self, shades: Any, **options: Any) -> Colorbar:
        bar = self.axes(left=LEFT, width=min(self.width - LEFT - RIGHT, 3), height=0.09)
        return self.figure.colorbar(shades, bar, orientation="horizontal", **options)

    def legend(self, artists: Sequence[Artist]) -> None:
        """The artists beside their labels, in as many columns as fit."""
        if not artists:
            return
        room = self.width - 3 * EDGE
        labels = [fit_text(str(artist.get_label()), room - _LEGEND_SYMBOL) for artist in artists]
        pitch = _LEGEND_SYMBOL + max(map(text_width, labels)) + _LEGEND_GAP
        columns = _even_columns(len(labels), (room + _LEGEND_GAP) / pitch)
        legend = self.figure.legend(artists, labels, loc="upper left", ncols=columns)
        legend.set_bbox_to_anchor((2 * EDGE, self.depth), self.xy)
        self.depth += legend.get_window_extent().height / self.figure.dpi + 0.06

    def finish(self) -> Figure:
        """The figure, as tall as its content."""
        self._page.y0 = self.depth + EDGE
        self.figure.set_figheight(self._page.y0)
        for axes, box in self._boxes.items():
            axes.set_position(box.transformed(BboxTransformFrom(self._page)))
        return self.figure


def text_height(texts: Sequence[str]) -> float:
    """The inches that the tallest of `texts` takes."""
    return LINE * max(len(text.splitlines()) for text in texts)


def _even_columns(count: int, most: float) -> int:
    """The fewest columns that hold `count` things in as few rows as `most` columns would."""
    rows = math.ceil(count / max(1, int(most)))
    return math.ceil(count / rows)
