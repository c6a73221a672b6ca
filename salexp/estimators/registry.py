"""The methods, and choosing among them."""

from salexp._util.registry import by_name
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.decoders.marginal import Marginal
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
    if lack := method.lacks(problem):
        others = [other for other in METHODS.values() if other is not method and applies(other, problem)]
        if instead := " or ".join(f"method={other.name}" for other in others):
            raise InputError(f"method={method.name} {lack}; use {instead}")
        raise InputError(
            f"method={method.name} {lack}, and no other method reaches this size; {_ways_out(problem)}"
        )
    if not applies(method, problem):
        method.check_size(problem, _ways_out(problem))


def _ways_out(problem: Problem) -> str:
    """What to do about a problem that is too large."""

    def at_any_d(problem: Problem) -> list[str]:
        return [one.name for one in METHODS.values() if one.takes_any_d and applies(one, problem)]

    ways = [f"use method={name}, which takes any d" for name in at_any_d(problem)]
    if not ways and problem.model.k > 1:
        simpler = Problem(model=problem.model, n=problem.n, n_q=problem.n_q, decoder=Marginal())
        ways = [f"use decoder=marginal with method={name}" for name in at_any_d(simpler)]
    ways.append("lower d or k")
    if isinstance(problem.decoder, ExhaustiveDecoder) and problem.model.k > 1 and problem.model.d < 10**6:
        ways.append("use decoder=greedy, marginal or tree")
    return ", or ".join([*ways, "ask `salexp theory` for the bounds"])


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
