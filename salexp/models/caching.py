"""Remember results by a model's laws, so that a sweep pays for each once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

import cachetools
import numpy as np

from salexp.models.model import Model, rounded


def cached[**Arguments, Result](
    key: Callable[..., Hashable], size: int = 4096
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Keep the last `size` results by `key` of the arguments. A thread waits only for work on its own key."""
    return cachetools.cached(cachetools.LRUCache(size), key=key, condition=threading.Condition())  # type: ignore[return-value]


def by_laws(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that does not depend on d. It may depend on how the laws are factored."""
    return model.laws_key, len(model.keyed_as), rest, tuple(named.items())


def by_rivals(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that depends on d only through which kinds of rival exist."""
    return by_laws(model, min(model.d - len(model.nodes), model.k), *rest, **named)


def by_model(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that depends on d."""
    return by_laws(model, model.d, *rest, **named)


def by_table(table: np.ndarray, *rest: Any) -> Hashable:
    """The key of a result for one table, equal for tables that differ only by rounding error."""
    return table.shape, rounded(table).tobytes(), rest
