"""Which key goes on which axis, which tells curves apart, and which makes panels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from salexp._util.parameters import show
from salexp.errors import InputError, unknown
from salexp.plots.view import MEASURES, View, values_in
from salexp.storage.columns import NAMES, RESULTS, SIZE_FOLLOWING_N

PHASE_FROM = 5  # values on each of two axes
MAX_PHASE_CELLS = 2_000_000
MAX_PANELS = 12
_FIRST = ("part", "family", "regime", "decoder", "method", "k", "d", "n")
_BARE = ("part", "family", "decoder", "method")  # their values speak for themselves
_NO_AXIS = ("seed", "family.seed", "stream", "stop.")
_SAME_MODEL = ("decoder", "method", "seed", "stop.", "stream")
_ALONG_N = ("n", "theta", "regime.theta")

Values = tuple[Any, ...]


@dataclass(frozen=True)
class Layout:
    """`y` is a measure for curves, and a key for a phase diagram."""

    frame: pd.DataFrame
    free: pd.DataFrame  # the parameters, emptied where the regime or the x axis decides them
    x: str
    y: str
    hue: tuple[str, ...]
    panel: tuple[str, ...]

    @property
    def is_phase(self) -> bool:
        return self.y not in MEASURES

    def groups(self, keys: Sequence[str], rows: pd.DataFrame) -> dict[Values, pd.DataFrame]:
        """`rows` split by their values of `keys`, in rising order."""
        columns = [values_in(self.free.loc[rows.index, key]) for key in keys]
        places: dict[Values, list[int]] = {}
        for place in range(len(rows)):
            places.setdefault(tuple(column[place] for column in columns), []).append(place)
        return {values: rows.iloc[places[values]] for values in sorted(places, key=_order)}

    @property
    def caption(self) -> str:
        """What all the rows share."""
        shown = ("family", "decoder", "d", "k", "n", "ratio", "regime")
        fixed = {
            key: values_in(self.frame[key][:1])[0]
            for key in self.free
            if key.startswith(shown) and key not in (self.x, self.y) and not key.endswith(".source")
            if self.frame[key].nunique(dropna=False) == 1
        }
        exact = ", exact" * bool((self.frame["method"] == "exact").all())
        return label(list(fixed), tuple(fixed.values()), bare=()) + exact


def label(keys: Sequence[str], values: Values, bare: Sequence[str] = _BARE) -> str:
    """Empty values and no smoothing go without saying, unless there is nothing else to say."""
    pairs = list(zip(keys, values, strict=True))
    telling = [pair for pair in pairs if pair[1] is not None and pair != ("decoder.smoothing", 0)]
    return ", ".join(
        _short(value)
        if key in bare
        else f"{symbol(key)} = {_short(value)}".replace(" ", "\N{NO-BREAK SPACE}", 2)
        for key, value in telling or pairs
    )


def symbol(key: str) -> str:
    special = {
        "theta": "θ",
        "regime.theta": "θ",
        "regime.rate": "R",
        "regime.gamma": "γ",
        "family.delta": "δ",
    }
    return special.get(key, key if key.endswith((".seed", ".source")) else key.rpartition(".")[2])


def _short(value: Any) -> str:
    if isinstance(value, int | float) and abs(value) >= 1e6 and float(f"{value:.6g}") == float(value):
        return f"{value:.6g}".replace("e+0", "e").replace("e+", "e")
    text = show(value)
    return text if len(text) <= 60 else f"{text[:38]}…{text[-20:]}"


def _order(values: Values) -> list[tuple[int, Any]]:
    return [(1, v) if isinstance(v, int | float) else (0 if v is None else 2, str(v)) for v in values]


def arrange(frame: pd.DataFrame, view: View, results: Sequence[str] = ()) -> Layout:
    """Complete `view`, so that two rows share a curve only if they differ in nothing but x.

    Every column is a parameter, but for the table's own results and the further `results`.
    """
    if missing := [name for name in (*NAMES, *RESULTS) if name not in frame and name != "cell"]:
        raise InputError(f"the table has no column {missing[0]}; pass one from salexp.run or results.csv")
    frame = view.rows(frame).reset_index(drop=True)
    keys = [key for key in _FIRST if key in frame] + [
        k for k in frame if k not in (*_FIRST, *RESULTS, *results)
    ]
    named = {"view.x": [view.x], "view.y": [view.y], "view.hue": view.hue, "view.panel": view.panel}
    for what, names in named.items():
        choices = [*MEASURES, *keys] if what == "view.y" else keys
        for name in names or ():
            if name is not None and name not in choices:
                raise unknown(what, name, choices)
    free = _swept(frame[keys])
    chosen = (*(view.hue or ()), *(view.panel or ()))
    x, y = _axes(frame, free, view, chosen)
    for axis in {x, y} & set(keys):
        # n, θ and a size that the regime works out from n are one axis under several names.
        along = free[axis].isna() & frame[axis].notna() | (axis in _ALONG_N)
        for key in {*_ALONG_N} & {*keys}:
            free[key] = free[key].mask(along)
        free[axis] = None
        frame = frame[frame[axis].notna()]
    free = free.loc[frame.index].assign(**{key: frame[key] for key in chosen})
    rest = _telling(free, keys, chosen)
    if y not in MEASURES:
        return Layout(frame, free, x, y, (), (*chosen, *rest))
    if view.panel is not None:
        return Layout(frame, free, x, y, (*(view.hue or ()), *rest), view.panel)
    hue = _default_hue(free, rest, x) if view.hue is None else view.hue
    return Layout(frame, free, x, y, hue, tuple(key for key in rest if key not in hue))


def _swept(parameters: pd.DataFrame) -> pd.DataFrame:
    """The parameters, without the sizes that a regime works out."""
    free = parameters.astype(object)
    if "regime" in free:
        for regime, size in SIZE_FOLLOWING_N.items():
            free[size] = free[size].mask(free["regime"] == regime)
    if "regime.theta" in free:
        free["n"] = free["n"].mask(free["regime.theta"].notna())
    return free.assign(theta=None) if "theta" in free else free


def is_numeric(column: pd.Series) -> bool:
    return all(isinstance(v, int | float | None) and not isinstance(v, bool) for v in values_in(column))


def _axes(frame: pd.DataFrame, free: pd.DataFrame, view: View, taken: Sequence[str]) -> tuple[str, str]:
    open_keys = [key for key in free if key not in (*taken, view.y)]
    # A key is swept if it varies within one family and decoder, and not merely between them.
    kinds = free.groupby([free[key].astype(str) for key in ("family", "decoder")])
    counts = {
        key: int(kinds[key].nunique().max()) if len(free) else 0
        for key in open_keys
        if not key.startswith(_NO_AXIS) and is_numeric(frame[key]) and free[key].notna().all()
    }
    swept = sorted((key for key in counts if counts[key] > 1), key=lambda key: -counts[key])
    size = next((key for key in _ALONG_N if key in swept), None)
    if view.x:
        x = view.x
    elif size and counts[size] >= min(3, counts[swept[0]]):
        x = "theta" if "theta" in open_keys and frame["theta"].notna().all() else size
    elif "theta" in open_keys and "regime.theta" not in counts and frame["theta"].notna().all():
        x = "theta"
    else:
        varying = [key for key in open_keys if free[key].nunique() > 1]
        x = next(iter([*swept, *(key for key in varying if key == "n"), *varying]), "n")
    others = [key for key in swept if key != x and not {key, x} <= {*_ALONG_N}]
    y = view.y
    if y is None and view.kind == "phase":
        if not others:
            raise InputError(f"view.kind=phase needs a second swept number beside {x}, as in d=10..1e4:log7")
        y = others[0]
    elif y is None:
        wide = others and min(counts[others[0]], counts.get(x, 0)) >= PHASE_FROM and view.hue is None
        y = others[0] if wide and view.kind == "auto" and _fits(frame, x, others[0]) else "error"
    if y not in MEASURES and not _fits(frame, x, y):
        raise InputError(
            f"a phase diagram needs numbers on both axes and a grid of at most {MAX_PHASE_CELLS} cells, "
            f"which {x} by {y} is not; use view.kind=curves"
        )
    return x, y


def _fits(frame: pd.DataFrame, x: str, y: str) -> bool:
    numeric = is_numeric(frame[x]) and is_numeric(frame[y])
    return numeric and frame[x].nunique() * frame[y].nunique() <= MAX_PHASE_CELLS


def _count(free: pd.DataFrame, keys: Iterable[str]) -> int:
    return max(1, len(set(zip(*(values_in(free[key]) for key in keys), strict=True))))


def _telling(free: pd.DataFrame, keys: Sequence[str], chosen: Sequence[str]) -> list[str]:
    """The further keys that it takes to tell all the curves apart."""
    kept: list[str] = []
    for key in keys:
        if _count(free, [*chosen, *kept, key]) > _count(free, [*chosen, *kept]):
            kept.append(key)
    return kept


def _default_hue(free: pd.DataFrame, keys: list[str], x: str) -> tuple[str, ...]:
    if x == "theta" and "d" in keys:
        return ("d",)
    alike = tuple(key for key in keys if key.startswith(_SAME_MODEL))
    if alike and _count(free, alike) <= 4 and _count(free, set(keys) - set(alike)) <= 4:
        return alike
    # Families and parts have scales of their own, so they make panels while they can.
    ranked = sorted(keys, key=lambda key: (key in _FIRST[:3], -_count(free, [key])))
    hue = [key for key in ranked[:1] if key not in _FIRST[:3]]
    while _count(free, set(keys) - set(hue)) > MAX_PANELS:
        hue = ranked[: len(hue) + 1]
    return tuple(hue)
