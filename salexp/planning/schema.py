"""The keys and groups that describe a cell, with their types and defaults."""

from typing import Annotated, Literal

from salexp._util.keys import AUTO, Key
from salexp._util.parameters import Count, OpenFraction, Positive, Seed, Within
from salexp.analysis.fitting import fitted
from salexp.decoders.registry import DECODERS
from salexp.estimators.registry import DEFAULT_METHOD, METHODS
from salexp.models.families import FAMILIES
from salexp.planning.groups import Group
from salexp.planning.regimes import REGIMES

FAMILY = Group(
    name="family", members={**FAMILIES, "fitted": fitted}, default="table", plugin_arguments=("d", "k")
)
REGIME = Group(name="regime", members=REGIMES, default="grid")
DECODER = Group(name="decoder", members=DECODERS, default=("esd", "mld"), plugin_arguments=("x", "y", "k"))
CELL_GROUPS = (FAMILY, REGIME, DECODER)

MethodName = Literal[tuple(METHODS)]  # type: ignore[valid-type]

# Each of these sweeps.
CELL_KEYS = {
    "n": Key(Count | None),
    "d": Key(Annotated[int, Within(1, 1.0000001e300)] | None),
    "k": Key(Count | None),
    "ratio": Key(Positive, 1.0),
    "method": Key(MethodName, DEFAULT_METHOD.name),
    "seed": Key(Seed, 0),
    "stop.max_trials": Key(Count | Literal["auto"], AUTO),
    "stop.max_errors": Key(Count | None, 200),
    "stop.relative_error": Key(OpenFraction | Literal["auto"] | None, AUTO),
}
DEFAULT_D = 100
