"""Every key, its type and its default. The parameters of a group's members are their functions' keywords."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from salexp._util.keys import AUTO, Key
from salexp._util.parameters import Count, OpenFraction, Positive, Seed, Within
from salexp.analysis.fitting import fitted
from salexp.decoders.catalogue import DECODERS
from salexp.execution import backends
from salexp.models import families
from salexp.planning import regimes
from salexp.plots.view import VIEW_KEYS


class Group(NamedTuple):
    members: dict[str, Callable[..., Any]]
    default: Any


_FAMILIES = ("table", "parity", "product", "random", "proxy", "sparse", "tree", "penetrance")
GROUPS = {
    "family": Group({**{name: getattr(families, name) for name in _FAMILIES}, "fitted": fitted}, "table"),
    "regime": Group(regimes.REGIMES, "grid"),
    "decoder": Group(DECODERS, ["esd", "mld"]),
    "backend": Group({"local": backends.local, "dask": backends.dask}, "local"),
}

# These describe a cell, and each of them sweeps.
CELL_KEYS = {
    "n": Key(Count | None),
    "d": Key(Annotated[int, Within(1, 1.0000001e300)] | None),
    "k": Key(Count | None),
    "ratio": Key(Positive, 1.0),
    "method": Key(Literal["plain", "exact", "importance"], "plain"),
    "seed": Key(Seed, 0),
    "stop.max_trials": Key(Count | Literal["auto"], AUTO),
    "stop.max_errors": Key(Count | None, 200),
    "stop.relative_error": Key(OpenFraction | None, 0.05),
}
DEFAULT_D = 100

OUT = Key(Path, Path("results/run"))
JOBS = Key(Annotated[int, Within(-1, 4096)] | None)
FORMAT = Key(Literal["text", "json"], "text")
RUN_KEYS = {
    "jobs": JOBS,
    "out": OUT,
    "plot": Key(bool, True),
    "bounds": Key(bool, True),
    "shard": Key(str | None),
    **VIEW_KEYS,
}
