"""Drawing on axes that the user made, which keep the user's own type and layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from salexp.errors import InputError
from salexp.plots.sheet import Surface
from salexp.plots.style import SMALL, fit_text, legend_line

_CAPTION = "salexp-caption"  # marks a title as ours, and the legend that goes with it
_NARROW = 3.5  # inches; under it a bound's label needs smaller type to stay on one line
_LEGEND_SYMBOL = 0.5  # inches, with the legend's margins


class OwnAxes(Surface):
    """The caption becomes a title, and all other text goes into one legend on the first axes."""

    def __init__(self, axes: object, title: str | None) -> None:
        self.axes: list[Axes] = np.ravel(np.array(axes, object)).tolist()
        if not self.axes or not all(isinstance(each, Axes) for each in self.axes):
            raise InputError(
                f"ax takes matplotlib's Axes, or one for each panel, not a {type(axes).__name__}"
            )
        self._title, self._caption = title, ""
        self._entries: list[Artist] = []
        first = self.axes[0]
        self._inches = first.bbox.width / first.figure.dpi

    def caption(self, text: str) -> None:
        self._caption = text

    def text(self, text: str, size: float = SMALL) -> None:
        self._entries.append(legend_line(text, ls=""))

    def legend(self, artists: Sequence[Artist]) -> None:
        self._entries += artists

    def panels(self, titles: Sequence[str], aspect: float) -> list[Axes]:
        if len(titles) != len(self.axes):
            raise InputError(
                f"the plot needs one Axes for each of its panels ({'; '.join(titles) or 'one'}), but ax has "
                f"{len(self.axes)}; choose rows with where=, or panels with panel="
            )
        for axes, title in zip(self.axes, titles, strict=True):
            self._entitle(axes, ", ".join(filter(None, [self._caption, title])))
        return self.axes

    def colour_bar(self, shades: Any, **options: Any) -> Colorbar:
        return self.axes[0].figure.colorbar(shades, ax=self.axes, location="bottom", **options)

    def finish(self) -> Figure:
        first = self.axes[0]
        size = SMALL if self._inches >= _NARROW else SMALL - 1
        room = max(self._inches - _LEGEND_SYMBOL, 1)
        handles, labels = (
            self._entries,
            [fit_text(str(entry.get_label()), room, size) for entry in self._entries],
        )
        if earlier := first.get_legend():
            handles = [*filter(None, earlier.legend_handles), *handles]
            labels = [*(text.get_text() for text in earlier.get_texts()), *labels]
        if handles:
            first.legend(handles, labels, fontsize=size, handlelength=2.8, loc="best")
        figure = first.get_figure(root=True)
        assert figure is not None
        return figure

    def _entitle(self, axes: Axes, caption: str) -> None:
        """A title that the user gave stays. Ours describes one plot, and so gives way to a second."""
        title = fit_text(caption, self._inches, SMALL)
        is_ours = axes.title.get_gid() == _CAPTION + axes.get_title()
        if is_ours and axes.get_title() != title:
            if axes.get_title() and (legend := axes.get_legend()):
                labels = [axes.get_title(), *(text.get_text() for text in legend.get_texts())]
                axes.legend([legend_line("", ls=""), *filter(None, legend.legend_handles)], labels)
            self.text(caption)
            title = ""
        if self._title:
            axes.set_title(self._title.replace("$", r"\$"))
        elif is_ours or not axes.get_title():
            axes.set_title(title, size=SMALL, gid=_CAPTION + title)
