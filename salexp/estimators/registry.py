"""The methods, and choosing among them."""

from salexp._util.registry import by_name
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.errors import InputError
from salexp.estimators.base import Method
from salexp.estimators.cell import Problem

_CLASSES = by_name(
    "salexp.estimators.plain:Plain",
    "salexp.estimators.exact:Exact",
    "salexp.estimators.importance:Importance",
    "salexp.estimators.conditional.method:Conditional",
)
METHODS: dict[str, Method] = {name: kind() for name, kind in _CLASSES.items()}
DEFAULT_METHOD = next(iter(METHODS.values()))


def check_method(method: Method, problem: Problem) -> None:
    """Refuse, at once, a problem that `method` cannot do, and say what would work."""
    others = [other for other in METHODS.values() if other is not method and not other.lacks(problem)]
    if lack := method.lacks(problem):
        instead = " or ".join(f"method={other.name}" for other in others)
        raise InputError(f"method={method.name} {lack}; use {instead}")
    ways = [f"use method={other.name}, which takes any d" for other in others if other.takes_any_d]
    ways.append("lower d or k")
    if isinstance(problem.decoder, ExhaustiveDecoder) and problem.model.k > 1 and problem.model.d < 10**6:
        ways.append("use decoder=greedy, marginal or tree")
    method.check_size(problem, ", or ".join([*ways, "ask `salexp theory` for the bounds"]))


def applies(method: Method, problem: Problem) -> bool:
    if method.lacks(problem):
        return False
    try:
        method.check_size(problem, "")
    except InputError:
        return False
    return True


def best_method(problem: Problem, error: float, any_d: bool = False) -> Method:
    """The method that suits an error rate of this size; the default one if none applies.

    With `any_d`, those whose cost does not grow with d come first.
    """
    ranked = sorted(METHODS.values(), key=lambda one: (any_d and not one.takes_any_d, -one.preference(error)))
    return next((method for method in ranked if applies(method, problem)), DEFAULT_METHOD)
