"""The type, colours and markers that all figures share. matplotlib's own settings are in house.mplstyle."""

import colorsys
import textwrap
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

LARGE, SMALL = 8, 7  # sizes of type, in points
INK = "#333333"
THRESHOLD_GREY = "#808080"
# Okabe and Ito's colours, dark and light in turn so that neighbours differ in greyscale too.
COLOURS = ("#0072B2", "#E69F00", "#000000", "#56B4E9", "#D55E00", "#009E73", "#CC79A7", "#777777")
MARKERS = "os^DPXh*"
# In the order of their markers. Black and grey are left to the bounds and thresholds.
_DECODER_COLOURS = {
    "esd": COLOURS[0],
    "mld": COLOURS[1],
    "esd_sym": COLOURS[3],
    "tree": COLOURS[5],
    "marginal": COLOURS[4],
    "greedy": COLOURS[6],
    "stepwise": "#8C510A",
    "bayes": "#5D3A9B",
}

LineOptions = dict[str, Any]  # keywords of matplotlib's Line2D

INTERVAL: LineOptions = {"label": "95% interval", "marker": "|", "ms": 7, "ls": ""}  # in a legend


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings, whatever the user's own are, which come back afterwards."""
    styles = ["default", str(Path(__file__).with_name("house.mplstyle"))]
    with matplotlib.style.context(styles), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def series_options(index: int) -> LineOptions:
    """The colour and marker of a series. No pair repeats among the first 64."""
    return {"color": COLOURS[index % 8], "marker": MARKERS[(index + index // 8) % 8]}


def decoder_colour(name: str) -> str:
    """The same in every plot. That of a plug-in follows from its name."""
    hue, lightness = zlib.crc32(name.encode()).to_bytes(4)[:2]
    return _DECODER_COLOURS.get(name) or to_hex(colorsys.hls_to_rgb(hue / 256, 0.25 + lightness / 1024, 0.7))


def decoder_options(names: Sequence[str]) -> list[LineOptions]:
    """For series that each show one decoder: its colour, and markers that tell them apart."""
    own = dict(zip(_DECODER_COLOURS, MARKERS, strict=True))
    if len(set(names)) == len(names) and own.keys() >= set(names):
        markers = [own[name] for name in names]
    elif len(names) <= len(MARKERS):
        markers = list(MARKERS)
    else:
        markers = [MARKERS[names[:at].count(name) % len(MARKERS)] for at, name in enumerate(names)]
    return [{"color": decoder_colour(name), "marker": markers[at]} for at, name in enumerate(names)]


def legend_line(label: str, **options: Any) -> Line2D:
    """A line that stands only in a legend."""
    return Line2D([], [], label=label, **{"color": INK, **options})


@lru_cache
def text_width(text: str, size: float = SMALL, weight: str = "normal") -> float:
    """The width of the longest line, in inches, with a little to spare for rounding to pixels."""
    font = FontProperties(size=size, weight=weight)  # type: ignore[arg-type]
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")]
    return 1.03 * max(widths) / 72


def fit_text(text: str, inches: float, size: float = SMALL, weight: str = "normal", lines: int = 6) -> str:
    """`text` in at most so many lines of that width, and safe from being read as mathematics."""
    letters = int(inches * 72 / (0.45 * size))  # more than fit, in any but the narrowest letters
    while True:
        wrapped = "\n".join(textwrap.wrap(text, max(letters, 4), max_lines=lines, placeholder=" …"))
        if letters <= 4 or text_width(wrapped, size, weight) <= inches:
            return wrapped.replace("$", r"\$")
        letters = max(map(len, wrapped.split("\n"))) - 1


def spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of `items`, evenly spaced, with both ends."""
    if len(items) <= most:
        return list(items)
    return [items[round(i * (len(items) - 1) / (most - 1))] for i in range(most)]
