"""One value of an override, in Hydra's grammar."""

from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.types import ChoiceSweep, Glob, IntervalSweep, RangeSweep
from hydra.errors import HydraException

from salexp._util.keys import mapped
from salexp.errors import InputError
from salexp.planning.values import MAX_SWEEP_CELLS, Alternatives
from salexp.storage.configs import interpreted


def parsed(key: str, text: str) -> Any:
    """A value, the `Alternatives` of a sweep, or a `Glob` over a group's members.

    Examples
    --------
    >>> parsed("n", "sort(range(20,45,10),reverse=true)")
    [20, 30, 40]
    """
    try:
        override = _parser().parse_overrides([f"key={text}"])[0]
        value = override.value()
        if isinstance(value, IntervalSweep):
            raise InputError(f"{key}={text} has no steps; write a range as 50..400:50 or range(50,450,50)")
        if isinstance(value, Glob):
            return value
        if not override.is_sweep_override():
            return mapped(_marked, value)
        if isinstance(value, RangeSweep) and value.step == 0:
            raise InputError(f"{key}={text} has a step of 0, and would never end")
        values = list(islice(override.sweep_iterator(), MAX_SWEEP_CELLS + 1))
    except (HydraException, ArithmeticError) as error:
        raise InputError(f"cannot read {key}={text}: {_cause(error)}") from error
    return Alternatives(mapped(_marked, values))


def _cause(error: Exception) -> str:
    cause = next(line for line in str(error).splitlines() if not line.startswith("Error parsing"))
    if cause.startswith("Lexer"):
        return "write a number as in 1e6, and put text with other signs in quotes"
    return cause.removeprefix("HydraException ")


def _parser() -> OverridesParser:
    # Rows are sorted anyway. Hydra's sort moves the values of a range, and a shuffle would change shards.
    functions = create_functions()
    for name in ("sort", "shuffle"):
        functions.functions[name] = _in_given_order(functions.functions[name])
    return OverridesParser(functions)


def _in_given_order(reorder: Any) -> Any:
    def values(*given: Any, sweep: Any = None, list: Any = None, reverse: bool = False) -> Any:
        if list is not None or (len(given) == 1 and not isinstance(given[0], ChoiceSweep | RangeSweep)):
            return reorder(*given, list=list, **({"reverse": True} if reverse else {}))  # one value
        return sweep or (given[0] if len(given) == 1 else ChoiceSweep(list=[*given], simple_form=True))

    return values


def _marked(value: Any) -> Any:
    return interpreted(getattr(value, "text", value))  # a quoted string has its text inside
