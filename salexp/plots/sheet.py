"""A figure built from the top down in inches, so that its type has one size whatever it holds."""

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

TYPE, SMALL = 8.0, 7.0  # points
LINE = 1.25 * TYPE / 72
LEFT, RIGHT, BELOW, EDGE = 0.66, 0.16, 0.44, 0.06
# Okabe and Ito's colours, dark and light in turn so that neighbours differ in greyscale too.
COLOURS = ("#0072B2", "#E69F00", "#000000", "#56B4E9", "#D55E00", "#009E73", "#CC79A7", "#777777")
MARKERS = "os^DPXh*"
INK = "#333333"
_KEY: dict[str, Any] = {"color": INK, "ms": 4, "lw": 1.1}

Entry = tuple[Artist, str]


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def look(index: int) -> dict[str, Any]:
    """The colour and marker of a series. No pair repeats among the first 64."""
    return {"color": COLOURS[index % 8], "marker": MARKERS[(index + index // 8) % 8], "ms": 3.5, "lw": 1.1}


def key(**style: Any) -> Line2D:
    """A line to stand in a legend."""
    return Line2D([], [], **_KEY | style)


def literal(text: str) -> str:
    """`text`, safe from being read as mathematics."""
    return text.replace("$", r"\$")


def wrapped(text: str, inches: float, size: float = TYPE, lines: int = 6) -> str:
    letters = max(8, int(inches * 72 / (0.56 * size)))
    return literal("\n".join(textwrap.wrap(text, letters, max_lines=lines, placeholder=" …")))


def spread(items: Sequence[Any], most: int) -> list[Any]:
    """At most `most` of `items`, evenly spaced, with both ends."""
    if len(items) <= most:
        return list(items)
    return [items[round(i * (len(items) - 1) / (most - 1))] for i in range(most)]


class Sheet:
    def __init__(self, width: float) -> None:
        self.figure = Picture(figsize=(width, 1), dpi=130, facecolor="white")
        self._canvas = FigureCanvasAgg(self.figure)
        self.width, self.depth = width, EDGE
        # A place is a fraction of the height, which only `finish` knows.
        self._placings: list[Callable[[float], Any]] = []

    def heading(self, text: str) -> None:
        """Start a block."""
        self.depth += 0.1 * (self.depth > EDGE)
        self.text(text, weight="bold")

    def note(self, text: str) -> None:
        self.text(text, SMALL)

    def text(self, text: str, size: float = TYPE, **style: Any) -> None:
        if not text:
            return
        room = (self.width - 2 * EDGE) / (1.12 if style.get("weight") else 1)
        artist = self.figure.text(
            EDGE / self.width, 0, wrapped(text, room, size), size=size, va="top", **style
        )
        self._placings.append(lambda height, top=self.depth: artist.set_y(1 - top / height))  # type: ignore[misc]
        self.depth += LINE * (artist.get_text().count("\n") + 1) + 0.03

    def panels(self, titles: Sequence[str], aspect: float = 0.7, columns: int | None = None) -> list[Axes]:
        """A grid with a panel for each title."""
        rows = math.ceil(len(titles) / (columns or max(1, int(self.width / 2.3))))
        columns = math.ceil(len(titles) / rows)
        pitch = self.width / columns
        wide = pitch - LEFT - RIGHT
        tall, panels = min(max(aspect * wide, 2.1 * aspect), 4.5), []
        for first in range(0, len(titles), columns):
            texts = [wrapped(title, wide, lines=3) for title in titles[first : first + columns]]
            self.depth += 0.05 + LINE * max(len(text.splitlines()) for text in texts)
            for column, text in enumerate(texts):
                panels.append(self.axes(column * pitch + LEFT, wide, tall))
                panels[-1].set_title(text, size=TYPE, pad=4)
            self.depth += tall + BELOW
        return panels

    def axes(self, left: float, wide: float, tall: float) -> Axes:
        """Axes whose top is at the present depth."""
        axes, bottom = self.figure.add_axes((0, 0, 1, 1)), self.depth + tall
        across = left / self.width, wide / self.width
        self._placings.append(lambda h: axes.set_position((across[0], 1 - bottom / h, across[1], tall / h)))
        axes.tick_params(labelsize=SMALL, length=2.5, pad=2, width=0.6)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_linewidth(0.6)
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set_fontsize(TYPE)
            axis.offsetText.set_fontsize(SMALL)
            axis.labelpad = 2
        return axes

    def legend(self, entries: Sequence[Entry]) -> None:
        """In as many columns as fit."""
        if not entries:
            return
        labels = [wrapped(text, self.width - 0.6, SMALL) for _, text in entries]
        longest = max(len(line) for text in labels for line in text.split("\n"))
        columns = max(1, int((self.width - EDGE) / (0.5 + longest * 0.58 * SMALL / 72)))
        columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
        spacing = {"handlelength": 2.8, "handletextpad": 0.6, "columnspacing": 1.2, "labelspacing": 0.35}
        legend = self.figure.legend(
            [handle for handle, _ in entries],
            labels,
            loc="upper left",
            ncols=columns,
            fontsize=SMALL,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            **spacing,
        )
        left, top = 2 * EDGE / self.width, self.depth
        self._placings.append(lambda height: legend.set_bbox_to_anchor((left, 1 - top / height)))
        self.depth += legend.get_window_extent(self._canvas.get_renderer()).height / self.figure.dpi + 0.06

    def finish(self) -> Figure:
        height = self.depth + EDGE
        self.figure.set_size_inches(self.width, height)
        for place in self._placings:
            place(height)
        return self.figure
