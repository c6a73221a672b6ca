"""The keys and groups that describe a cell, with their types."""

from typing import Annotated, Literal

from salexp._util.defaults import with_root_defaults
from salexp._util.parameters import Count, OpenFraction, Positive, Seed, Within
from salexp.analysis.fitting import fitted
from salexp.decoders.registry import DECODERS
from salexp.estimators.registry import METHODS
from salexp.models.families import FAMILIES
from salexp.planning.groups import Group
from salexp.planning.regimes import REGIMES

FAMILY = Group(name="family", members={**FAMILIES, "fitted": fitted}, plugin_arguments=("d", "k"))
REGIME = Group(name="regime", members=REGIMES)
DECODER = Group(name="decoder", members=DECODERS, plugin_arguments=("x", "y", "k"))
CELL_GROUPS = (FAMILY, REGIME, DECODER)

MethodName = Literal[tuple(METHODS)]  # type: ignore[valid-type]

# Each of these sweeps.
CELL_KEYS = with_root_defaults(
    {
        "n": Count | None,
        "d": Annotated[int, Within(1, 1.0000001e300)] | None,
        "k": Count | None,
        "ratio": Positive,
        "method": MethodName,
        "seed": Seed,
        "stop.max_trials": Count | Literal["auto"],
        "stop.max_errors": Count | None,
        "stop.relative_error": OpenFraction | Literal["auto"] | None,
    }
)
DEFAULT_D = 100
