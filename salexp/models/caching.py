"""Remember results by a model's laws, so that a sweep pays for each once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from salexp.models.model import Model, rounded

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(
    key: Callable[..., Hashable], size: int = 4096
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Keep the last `size` results by `key` of the arguments. Threads wait rather than repeat the work."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        results: OrderedDict[Hashable, Result] = OrderedDict()
        lock = threading.RLock()

        @wraps(function)
        def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            name = key(*args, **kwargs)
            with lock:
                if name not in results:
                    if len(results) == size:
                        results.popitem(last=False)
                    results[name] = function(*args, **kwargs)
                results.move_to_end(name)
                return results[name]

        return remembering

    return decorate


def by_laws(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that does not depend on d."""
    return model.laws_key, rest, tuple(named.items())


def by_rivals(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that depends on d only through which kinds of rival exist."""
    return by_laws(model, min(model.d - len(model.nodes), model.k), *rest, **named)


def by_model(model: Model, *rest: Any, **named: Any) -> Hashable:
    """The key of a result that depends on d."""
    return by_laws(model, model.d, *rest, **named)


def by_table(table: np.ndarray, *rest: Any) -> Hashable:
    """The key of a result for one table, equal for tables that differ only by rounding error."""
    return table.shape, rounded(table).tobytes(), rest
