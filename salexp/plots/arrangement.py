"""Which parameter goes on which axis, which tell curves apart, and which make panels.

A parameter is *free* in a row unless something else decides it there: a regime that works d out from n, or an
axis along which it moves. Two rows share a curve only if all their free parameters agree.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from salexp._util.parameters import Names
from salexp.errors import InputError, unknown
from salexp.plots.frames import is_numeric
from salexp.plots.marks import is_approximate
from salexp.plots.thresholds import SAMPLE_SIZES
from salexp.plots.view import MEASURES, View
from salexp.storage.columns import (
    NAMES,
    RESULTS,
    SIZE_FOLLOWING_N,
    VERSIONS,
    sort_key,
    values_in,
    with_every_bound,
)
from salexp.storage.fixed import fixed_in

PHASE_FROM = 5  # values on each of two axes
MAX_PHASE_CELLS = 2_000_000
MAX_PANELS = 12
_OWN_SCALE = ("part", "family", "regime")  # their curves are hard to compare on one pair of axes
_LEADING = (*_OWN_SCALE, "decoder", "method", "k", "d", "n")
_DESCRIBED = ("family", "regime", "decoder", "k", "d", "n", "ratio")  # each with its own parameters
_NO_AXIS = ("seed", "family.seed", *VERSIONS, "stop.")
_SAME_PROBLEM = ("method", "seed", "stop.", *VERSIONS)
_SAME_MODEL = ("decoder", *_SAME_PROBLEM)


@dataclass(frozen=True, kw_only=True)
class Arrangement:
    """A view completed for one table."""

    view: View
    rows: pd.DataFrame  # those to draw
    free: pd.DataFrame  # their parameters, empty where they are not free
    described: Names = ()  # the columns of `rows` that a heading may name, in its order
    x: str = "n"
    y: str = "error"  # one of `MEASURES` for curves, or a parameter for a phase diagram
    hue: Names = ()  # the parameters that tell curves apart
    panel: Names = ()  # those that make panels
    overlay: Names = ()  # the method, if its curves share a colour so that points lie on an approximation

    def shared(self, rows: pd.DataFrame) -> dict[str, object]:
        """The values that all of `rows` have, of the parameters that are described and on no axis."""
        names = [name for name in self.described if name not in (self.x, self.y)]
        values = {name: set(values_in(rows[name])) for name in names}
        return {name: own.pop() for name, own in values.items() if len(own) == 1 and own != {None}}

    def split(self, rows: pd.DataFrame, by: Names) -> dict[tuple[object, ...], pd.DataFrame]:
        """`rows` grouped by their free values of some parameters, in rising order."""
        columns = [values_in(self.free.loc[rows.index, name]) for name in by]
        groups: dict[tuple[object, ...], list[int]] = {}
        for place in range(len(rows)):
            groups.setdefault(tuple(column[place] for column in columns), []).append(place)
        order = sorted(groups, key=lambda values: list(map(sort_key, values)))
        return {values: rows.iloc[groups[values]] for values in order}


def arrange(frame: pd.DataFrame, view: View, results: Names = ()) -> Arrangement:
    """Complete `view`. Every column is a parameter, but for the table's own results and further `results`."""
    if frame.empty:
        return Arrangement(view=view, rows=frame, free=frame)
    frame = with_every_bound(frame)
    parameters = [name for name in _LEADING if name in frame]
    parameters += [name for name in frame if name not in (*_LEADING, *RESULTS, *results)]
    _check_columns(frame, view, parameters)
    rows = view.rows(frame).reset_index(drop=True)
    # These are for headings alone: a row may lack them, and yet belong on the same curve as the others.
    fixed = fixed_in(rows)
    rows = pd.concat([rows, fixed], axis=1)
    named = [name for name in (*parameters, *fixed) if not name.endswith(".source")]
    described = tuple(name for group in _DESCRIBED for name in named if name.partition(".")[0] == group)
    chosen = (*(view.hue or ()), *(view.panel or ()))
    free = _free_of_regimes(rows[parameters])

    candidates = free[[name for name in parameters if name not in (*chosen, view.y)]]
    counts = _count_values(rows, free, candidates.columns)
    x = view.x or _default_x(rows, candidates, counts)
    y = view.y or _default_y(rows, view, x, counts)
    if y not in MEASURES and not _makes_grid(rows, x, y):
        raise InputError(
            f"a phase diagram needs numbers on both axes and a grid of at most {MAX_PHASE_CELLS} cells, "
            f"which {x} by {y} is not; use view.kind=curves"
        )
    for axis in [x] if y in MEASURES else [x, y]:
        rows = rows[rows[axis].notna()]
        free = _free_of_axis(free.loc[rows.index], rows[axis])

    free = free.assign(**{name: rows[name] for name in chosen})
    overlaid = y in MEASURES and is_approximate(rows).any()
    # The method then comes after all that describes the problem, so that it never stands in for any of that.
    order = sorted(free, key=lambda name: overlaid and name.startswith(_SAME_PROBLEM))
    rest = _distinguishing(free[order], chosen)
    overlay = ("method",) if overlaid and "method" in rest else ()
    rest = tuple(name for name in rest if name not in overlay)
    if y not in MEASURES:
        hue: Names = ()
    elif view.panel is not None:
        hue = (*(view.hue or ()), *rest)
    else:
        hue = _default_hue(free, rest, x) if view.hue is None else view.hue
    panel = tuple(name for name in (*chosen, *rest) if name not in hue)
    return Arrangement(
        view=view, rows=rows, free=free, described=described, x=x, y=y, hue=hue, panel=panel, overlay=overlay
    )


def _check_columns(frame: pd.DataFrame, view: View, parameters: list[str]) -> None:
    for column in (*NAMES, *RESULTS):
        if column not in frame and column != "cell":
            raise InputError(f"the table has no column {column}; pass one from salexp.run or results.csv")
    named = {"view.x": [view.x], "view.y": [view.y], "view.hue": view.hue, "view.panel": view.panel}
    for key, names in named.items():
        choices = [*MEASURES, *parameters] if key == "view.y" else parameters
        for name in names or ():
            if name is not None and name not in choices:
                raise unknown(key, name, choices)


def _free_of_regimes(parameters: pd.DataFrame) -> pd.DataFrame:
    """Empty the sizes that a regime works out."""
    free = parameters.astype(object)
    if "regime" in free:
        for regime, size in SIZE_FOLLOWING_N.items():
            free[size] = free[size].mask(free["regime"] == regime)
    if "regime.theta" in free:
        free["n"] = free["n"].mask(free["regime.theta"].notna())
    return free.assign(theta=None) if "theta" in free else free


def _free_of_axis(free: pd.DataFrame, axis: pd.Series) -> pd.DataFrame:
    """Empty an axis's parameter. The sample size goes too, in the rows where the axis follows from it."""
    follows_n = free[axis.name].isna() | (axis.name in SAMPLE_SIZES)
    sizes = {name: free[name].mask(follows_n) for name in SAMPLE_SIZES if name in free}
    return free.assign(**sizes | {axis.name: None})


def _count_values(rows: pd.DataFrame, free: pd.DataFrame, names: Sequence[str]) -> dict[str, int]:
    """How many values each number takes, the most first. To vary between families or decoders is no sweep."""
    counts = {}
    for name in names:
        if not name.startswith(_NO_AXIS) and is_numeric(rows[name]) and free[name].notna().all():
            found = _distinct(free, ("family", "decoder", name))
            counts[name] = max(Counter((family, decoder) for family, decoder, _ in found).values())
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def _default_x(rows: pd.DataFrame, candidates: pd.DataFrame, counts: dict[str, int]) -> str:
    """The sample size, as θ if the table has it; but with one or two sizes, the most swept number."""
    swept = [name for name in counts if counts[name] > 1]
    has_theta = "theta" in candidates and rows["theta"].notna().all()
    size = next((name for name in SAMPLE_SIZES if name in swept), None)
    if size and counts[size] >= min(3, counts[swept[0]]):
        return "theta" if has_theta else size
    if has_theta and "regime.theta" not in counts:
        return "theta"
    if swept:
        return swept[0]
    varying = [name for name in candidates if candidates[name].nunique() > 1]
    return "n" if "n" in varying or not varying else varying[0]


def _default_y(rows: pd.DataFrame, view: View, x: str, counts: dict[str, int]) -> str:
    """A second swept number, if it is to make a phase diagram; or else the error."""
    same_axis = SAMPLE_SIZES if x in SAMPLE_SIZES else (x,)
    y = next((name for name in counts if counts[name] > 1 and name not in same_axis), None)
    if view.kind == "phase":
        if y is None:
            raise InputError(f"view.kind=phase needs a second swept number beside {x}, as in d=10..1e4:log7")
        return y
    if y is None or view.kind == "curves" or view.hue is not None:
        return "error"
    return y if min(counts[y], counts.get(x, 0)) >= PHASE_FROM and _makes_grid(rows, x, y) else "error"


def _makes_grid(rows: pd.DataFrame, x: str, y: str) -> bool:
    cells = rows[x].nunique() * rows[y].nunique()
    return is_numeric(rows[x]) and is_numeric(rows[y]) and cells <= MAX_PHASE_CELLS


def _distinct(free: pd.DataFrame, names: Collection[str]) -> set[tuple[object, ...]]:
    """The combinations of values that occur. That of no names is the empty one."""
    return set(zip(*(values_in(free[name]) for name in names), strict=True)) or {()}


def _distinguishing(free: pd.DataFrame, chosen: Names) -> Names:
    """The parameters that it takes, beside the `chosen` ones, to tell all the curves apart."""
    kept, count = chosen, len(_distinct(free, chosen))
    for name in free:
        if (more := len(_distinct(free, (*kept, name)))) > count:
            kept, count = (*kept, name), more
    return kept[len(chosen) :]


def _default_hue(free: pd.DataFrame, names: Names, x: str) -> Names:
    """The few ways of running one model; or else the most swept parameters, until the panels fit."""
    if x == "theta" and "d" in names:
        return ("d",)
    hue = tuple(name for name in names if name.startswith(_SAME_MODEL))
    if hue and len(_distinct(free, hue)) <= 4 and len(_distinct(free, set(names) - set(hue))) <= 4:
        return hue
    ranked = sorted(names, key=lambda name: (name in _OWN_SCALE, -len(_distinct(free, [name]))))
    hue = tuple(name for name in ranked[:1] if name not in _OWN_SCALE)
    while len(_distinct(free, set(names) - set(hue))) > MAX_PANELS:
        hue = tuple(ranked[: len(hue) + 1])
    return hue
