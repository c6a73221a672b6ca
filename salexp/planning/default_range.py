"""The values of n for a study that gives none: those over which the error falls."""

import math
from collections.abc import Callable

from salexp.bounds.columns import suggested_n
from salexp.decoders.base import Decoder
from salexp.errors import InputError
from salexp.estimators.base import Method
from salexp.estimators.registry import applies
from salexp.planning.curves import Curve

POINTS_IN_RANGE = 10
EVERY_N_UP_TO = 20
RANGE_WITHOUT_SIGNAL = 100


def default_range(curve: Curve, decoders: list[Decoder], method: Method, ratio: float) -> list[int]:
    """As far as the theory can guess that the error falls, and as `method` can afford."""

    def affordable(n: int) -> bool:
        return all(_is_affordable(curve, n, decoder, method, ratio) for decoder in decoders)

    first = _first_n(curve)
    curve.at(first)  # a bad model is refused here, and not taken for a costly one
    ends = [max(_needed_n(curve, first, decoder, method, ratio), 3 * first) for decoder in decoders]
    last = max(*ends, curve.regime.least_default_n)
    while last > first + 1 and not affordable(last):
        last = max(first + 1, math.floor(last * 0.9))
    if last - first < EVERY_N_UP_TO:
        return list(range(first, max(last, first + 3) + 1))
    if last > 2.5 * min(ends):
        # Even steps would pass over the whole fall of the decoder that needs the fewest rows.
        return _geometric_steps(max(first, min(ends) / 8), first, last)
    return _round_steps(first, last, affordable)


def _first_n(curve: Curve) -> int:
    """The least n at which there are rivals, for regimes in which d grows."""
    n = 1
    while curve.regime.growing == "d" and n < 10**9 and (sizes := curve.sizes(n)).d <= 2 * sizes.k:
        n = math.ceil(n * 1.1)
    return n


def _needed_n(curve: Curve, n: int, decoder: Decoder, method: Method, ratio: float) -> int:
    # Where the model changes with n, the n that it needs is a fixed point.
    for _ in range(6 if curve.regime.growing else 1):
        try:
            needed = suggested_n(curve.at(n).model, decoder, method.least_default_error)
        except InputError:
            break
        n = math.ceil(needed * (1 + 1 / ratio) / 2) if needed else RANGE_WITHOUT_SIGNAL
    return n


def _is_affordable(curve: Curve, n: int, decoder: Decoder, method: Method, ratio: float) -> bool:
    try:
        problem = curve.at(n).problem(decoder, ratio)
    except InputError:
        return False
    if not applies(method, problem):
        return False
    return not curve.regime.growing or method.seconds_per_trial(problem) < method.slowest_default_trial


def _geometric_steps(start: float, first: int, last: int) -> list[int]:
    steps = 2 * POINTS_IN_RANGE - 5
    rising = (float(f"{start * (last / start) ** (i / steps):.2g}") for i in range(steps + 1))
    return sorted({min(max(round(n), first), last) for n in rising})


def _round_steps(first: int, last: int, affordable: Callable[[int], bool]) -> list[int]:
    rough = (last - first) / POINTS_IN_RANGE
    power = 10 ** math.floor(math.log10(rough))
    step = min((digit * power for digit in (1, 2, 3, 5, 10)), key=lambda step: abs(math.log(step / rough)))
    values = range(math.ceil(first / step) * step, last + step // 2 + 1, step)
    return [n for n in values if n <= last or affordable(n)]
