"""What a plot is asked to show: the `view.*` keys, checked, and the rows that they keep."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Names, Within, convert, show
from salexp.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd

VIEW_KEYS = {
    "view.x": Key(str | None),
    "view.y": Key(str | None),
    "view.hue": Key(Names | None),
    "view.panel": Key(Names | None),
    "view.where": Key(Names | None),
    "view.bounds": Key(Names | None),
    "view.width": Key(Annotated[float, Within(2, 40)] | None),
    "view.kind": Key(Literal["auto", "curves", "phase"], AUTO),
    "view.title": Key(str | None),
}


class Bound(NamedTuple):
    column: str
    label: str
    side: str | None  # of the error that it lies on; None if it is no bound
    dashes: tuple[float, ...]


BOUNDS = {
    "theorem3": Bound("theorem3_bound", "Theorem 3, upper bound", "upper", (5, 2)),
    "upper": Bound("upper_bound", "best upper bound", "upper", (2.5, 1.5)),
    "rate": Bound("theorem3_rate", "Theorem 3's leading term, not a bound", None, (6, 1.5, 1, 1.5, 1, 1.5)),
    "theorem5": Bound("theorem5_bound", "Theorem 5, lower bound", "lower", (1, 1.3)),
    "lower": Bound("lower_bound", "best lower bound", "lower", (9, 2)),
    "printed": Bound("theorem5_printed", "Theorem 5 as printed", "lower", (5, 1.5, 1, 1.5)),
}
MEASURES = {
    "error": "error probability",
    "linear": "error probability",
    "slope": "−(1/n)·ln p  (nats)",
    "overlap": "salient columns found, on average",
}
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"\s*([\w.]+)\s*(<=|>=|!=|==?|<|>)\s*(\S.*?)\s*")


class Condition(NamedTuple):
    key: str
    relation: str
    values: list[str]

    def holds(self, column: "pd.Series") -> "pd.Series":
        import pandas as pd

        if self.relation in _RELATIONS:
            numbers = pd.to_numeric(column, errors="coerce").astype(float)
            return _RELATIONS[self.relation](numbers, float(self.values[0]))
        wanted = set(map(_canonical, self.values))
        found = pd.Series([_canonical(value) in wanted for value in values_in(column)], column.index, bool)
        return ~found if self.relation == "!=" else found


@dataclass(frozen=True)
class View:
    x: str | None
    y: str | None
    hue: tuple[str, ...] | None
    panel: tuple[str, ...] | None
    where: tuple[Condition, ...]
    bounds: tuple[str, ...] | None
    width: float | None
    kind: str
    title: str | None

    @classmethod
    def of(cls, settings: Settings) -> "View":
        if isinstance(where := settings.get("view.where"), Mapping):
            settings = settings | {"view.where": [f"{k}={_listed(values)}" for k, values in where.items()]}
        given = {key.removeprefix("view."): value for key, value in read(settings, VIEW_KEYS).items()}
        hue, panel, where, bounds = (_items(given[name]) for name in ("hue", "panel", "where", "bounds"))
        if both := set(hue or ()) & set(panel or ()):
            raise InputError(f"{min(both)} is in both view.hue and view.panel; choose one")
        if given["x"] in (*(hue or ()), *(panel or ()), given["y"] or ""):
            raise InputError(f"view.x={given['x']} cannot also be in view.y, view.hue or view.panel")
        if given["kind"] == "curves" and given["y"] not in (None, *MEASURES):
            raise unknown("view.y for curves:", given["y"], MEASURES)
        if given["kind"] == "phase" and given["y"] in MEASURES:
            raise InputError(
                f"view.y={given['y']} is for curves; a phase diagram takes a swept key such as d"
            )
        lists: Settings = {
            "hue": hue,
            "panel": panel,
            "where": _conditions(where or ()),
            "bounds": _bounds(bounds),
        }
        return cls(**given | lists)

    @property
    def arranges(self) -> bool:
        """Whether it chooses rows or axes, and so needs checking against the table before a run."""
        return replace(self, title=None, width=None, bounds=None) != View.of({})

    def rows(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """The rows that meet every condition of `where`."""
        for condition in self.where:
            if condition.key not in frame:
                raise unknown("key in view.where:", condition.key, frame.columns)
            kept = frame[condition.holds(frame[condition.key])]
            if kept.empty and not frame.empty:
                key, relation, values = condition
                seen = list(dict.fromkeys(map(show, values_in(frame[key]))))
                raise InputError(
                    f"view.where={key}{relation}{','.join(values)} leaves no rows; "
                    f"{key} takes the values {', '.join(seen[:20])}{', …' * (len(seen) > 20)}"
                )
            frame = kept
        return frame


def values_in(column: "pd.Series") -> list[Any]:
    """Plain Python values, with None for an empty one."""
    return column.astype(object).where(column.notna(), None).tolist()


def _listed(values: Any) -> str:
    return ",".join(map(show, values if isinstance(values, list | tuple | range) else [values]))


def _items(given: Iterable[str] | None) -> tuple[str, ...] | None:
    """Split at the commas outside brackets. `null` asks for the default, and `none` for nothing."""
    if given is None or tuple(given) == ("null",):
        return None
    items = (item.strip() for item in re.findall(r"(?:\[[^\]]*\]|[^,])+", ",".join(given)))
    return tuple(dict.fromkeys(item for item in items if item.lower() not in ("", "none", "false")))


def _bounds(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if names is None or "all" in names:
        return names and tuple(BOUNDS)
    short = {bound.column: name for name, bound in BOUNDS.items()}
    for name in names:
        if short.get(name, name) not in BOUNDS:
            raise unknown("view.bounds", name, [*BOUNDS, "all", "none"])
    return tuple(short.get(name, name) for name in names)


def _conditions(items: Iterable[str]) -> tuple[Condition, ...]:
    conditions: list[Condition] = []
    for item in items:
        if match := _CONDITION.fullmatch(item):
            key, relation, value = match[1], match[2].replace("==", "="), match[3]
            if relation in _RELATIONS:
                convert(f"in view.where={item}, the limit", value, float)
            if relation == "=" and conditions and conditions[-1][:2] == (key, "="):
                conditions[-1].values.append(value)
            else:
                conditions.append(Condition(key, relation, [value]))
        elif conditions and conditions[-1].relation not in _RELATIONS and not set(item) & set("=<>"):
            conditions[-1].values.append(item)
        else:
            raise InputError(f"view.where={item} must be a condition such as decoder=mld, d=10,100 or n>=50")
    return tuple(conditions)


def _canonical(value: Any) -> str:
    """One spelling for 1e3, 1000 and 1000.0, alone or in a list."""
    text = show(value).strip()
    if text.startswith("[") and text.endswith("]"):
        return f"[{','.join(map(_canonical, text[1:-1].split(',')))}]"
    try:
        return show(float(text))
    except ValueError:
        return text
