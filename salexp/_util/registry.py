"""Registries: classes by the names that users type."""

from pkgutil import resolve_name
from typing import Any


def by_name(*paths: str) -> dict[str, Any]:
    """The classes at these ``module:Class`` paths, each under its `name`, in the order given."""
    return {kind.name: kind for kind in map(resolve_name, paths)}
