"""What a plot is asked to show: the `view.*` keys, checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

lazy import pandas as pd

from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Names, Text, Within, show
from salexp.errors import InputError, unknown
from salexp.plots.bound_lines import BOUND_LINES
from salexp.plots.conditions import Condition, parse_conditions
from salexp.plots.thresholds import THRESHOLD_LINES

VIEW_KEYS = {
    "view.x": Key(Text | None),
    "view.y": Key(Text | None),
    "view.hue": Key(Names | None),
    "view.panel": Key(Names | None),
    "view.where": Key(Names | None),
    "view.bounds": Key(Names | None),
    "view.width": Key(Annotated[float, Within(2, 40)] | None),
    "view.kind": Key(Literal["auto", "curves", "phase"], AUTO),
    "view.title": Key(Text | None),
}
# What curves can show on the vertical axis, and its title.
MEASURES = {
    "error": "error probability",
    "linear": "error probability",
    "slope": "−(1/n)·ln p  (nats)",
    "overlap": "mean salient columns found",
}


@dataclass(frozen=True, kw_only=True)
class View:
    """The user's choices. None leaves a choice to the table, and an empty tuple asks for nothing."""

    x: str | None = None  # a parameter
    y: str | None = None  # one of `MEASURES` for curves, or a parameter for a phase diagram
    hue: Names | None = None  # the parameters that tell curves apart
    panel: Names | None = None  # those that make panels
    where: tuple[Condition, ...] = ()  # a row must meet them all
    bounds: Names | None = None  # names in `BOUND_LINES`
    thresholds: Names = ()  # names in `THRESHOLD_LINES`, which `view.bounds` gives too
    width: float | None = None  # in inches
    kind: str = AUTO  # or "curves", or "phase"
    title: str | None = None

    def __post_init__(self) -> None:
        hue, panel = self.hue or (), self.panel or ()
        if both := set(hue) & set(panel):
            raise InputError(f"{min(both)} is in both view.hue and view.panel; choose one")
        if self.x and self.x in (self.y, *hue, *panel):
            raise InputError(f"view.x={self.x} cannot also be in view.y, view.hue or view.panel")
        if self.kind == "curves" and self.y not in (None, *MEASURES):
            raise unknown("view.y for curves:", self.y, MEASURES)
        if self.kind == "phase" and self.y in MEASURES:
            raise InputError(f"view.y={self.y} is for curves; a phase diagram takes a swept key such as d")

    @classmethod
    def of(cls, settings: Settings) -> View:
        """The view that the `view.*` keys among `settings` describe."""
        if isinstance(where := settings.get("view.where"), Mapping):
            settings = settings | {"view.where": [_equation(*item) for item in where.items()]}
        given = {key.removeprefix("view."): value for key, value in read(settings, VIEW_KEYS).items()}
        for name in ("hue", "panel", "where", "bounds"):
            given[name] = _split(given[name])
        given["where"] = parse_conditions(given["where"] or ())
        if given["bounds"]:
            names = _line_names(given["bounds"])
            given["bounds"] = tuple(name for name in names if name in BOUND_LINES)
            given["thresholds"] = tuple(name for name in names if name in THRESHOLD_LINES)
        return cls(**given)

    @property
    def arranges(self) -> bool:
        """Whether it chooses rows or axes, and so needs checking against the table before a run."""
        return replace(self, title=None, width=None, bounds=None, thresholds=()) != View()

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that meet every condition of `where`."""
        for condition in self.where:
            frame = condition.select(frame)
        return frame


def _equation(column: str, values: object) -> str:
    listed = values if isinstance(values, list | tuple | range) else [values]
    return f"{column}={','.join(map(show, listed))}"


def _split(given: Names | None) -> Names | None:
    """Split at the commas outside brackets. `null` asks for the default, and `none` for nothing."""
    if given is None or given == ("null",):
        return None
    items = map(str.strip, re.findall(r"(?:\[[^\]]*\]|[^,])+", ",".join(given)))
    return tuple(dict.fromkeys(item for item in items if item.lower() not in ("", "none", "false")))


def _line_names(given: Names) -> Names:
    """A bound or a threshold may also be called by its column."""
    lines = BOUND_LINES | THRESHOLD_LINES
    if "all" in given:
        return tuple(lines)
    names = {alias: name for name, line in lines.items() for alias in (name, line.column)}
    for alias in given:
        if alias not in names:
            raise unknown("view.bounds", alias, [*lines, "all", "none"])
    return tuple(names[alias] for alias in given)
