"""Monte Carlo experiments on salient subset recovery."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from salexp.analysis.decoding import Decoded
    from salexp.api.calls import decode, run
    from salexp.api.selector import SalientSubsetSelector as SalientSubsetSelector
    from salexp.errors import InputError, RunError
    from salexp.models.model import Model, Node, table_model
    from salexp.plots.drawing import plot

__all__ = ["Decoded", "InputError", "Model", "Node", "RunError", "decode", "plot", "run", "table_model"]

# Names load on first use, so that the command line starts at once and extras stay optional.
_HOMES = {
    "analysis.decoding": ("Decoded",),
    "api.calls": ("decode", "run"),
    "errors": ("InputError", "RunError"),
    "models.model": ("Model", "Node", "table_model"),
    "plots.drawing": ("plot",),
    "api.selector": ("SalientSubsetSelector",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"salexp.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'salexp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
