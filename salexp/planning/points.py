"""From one choice of family, regime, d and k to the model at each n, and to a range of n worth running."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from salexp._util.parameters import show
from salexp.bounds.columns import suggested_n
from salexp.decoders.catalogue import Decoder
from salexp.errors import InputError
from salexp.estimators.methods import applies, seconds_per_trial
from salexp.models.model import Model, check_network, table_model
from salexp.planning.members import Member
from salexp.planning.regimes import DERIVED, Sizes
from salexp.planning.schema import DEFAULT_D

POINTS_IN_RANGE = 10
EVERY_N_UP_TO = 20
RANGE_WITHOUT_SIGNAL = 100
RANGE_FOR_GROWTH = 500
SLOWEST_TRIAL = {"plain": 1e-3, "importance": 1e-3, "exact": 1.0}


@dataclass(frozen=True)
class Curve:
    """A model for every n."""

    family: Member
    regime: Member
    d: int | None
    k: int | None

    def at(self, n: int) -> tuple[int, Model]:
        """The rows from P, which the regime may decide, and the model."""
        if self.regime.name == "grid":
            return n, build(self.family, self.d, self.k)
        # Only a model can say what its k and alphabet are.
        probe = build(self.family, max(DEFAULT_D, 10 * (self.k or 1)), self.k)
        sizes = self.regime(Sizes(n, self.d or DEFAULT_D, probe.k, probe.alphabet))
        return sizes.n, build(self.family, sizes.d, sizes.k)

    def default_range(self, decoders: list[Decoder], method: str, ratio: float) -> list[int]:
        """Values of n over which the error falls, as far as theory can guess and `method` can afford."""
        self.at(self._first_n())
        tops = [self._top(decoder, method, ratio) for decoder in decoders]
        # k grows so slowly that the error can have vanished before it moves.
        first, top = self._first_n(), max(*tops, RANGE_FOR_GROWTH * (DERIVED.get(self.regime.name) == "k"))
        while top > first + 1 and not all(self._affordable(top, each, method, ratio) for each in decoders):
            top = max(first + 1, math.floor(top * 0.9))
        if top - first < EVERY_N_UP_TO:
            return list(range(first, max(top, first + 3) + 1))
        if top > 2.5 * min(tops):
            # Even steps would pass over the whole fall of the decoder that needs the fewest rows.
            low, steps = max(first, min(tops) / 8), 2 * POINTS_IN_RANGE - 5
            rising = (float(f"{low * (top / low) ** (i / steps):.2g}") for i in range(steps + 1))
            return sorted({min(max(round(n), first), top) for n in rising})
        rough = (top - first) / POINTS_IN_RANGE
        power = 10 ** math.floor(math.log10(rough))
        step = min((m * power for m in (1, 2, 3, 5, 10)), key=lambda step: abs(math.log(step / rough)))
        values = range(-(-first // step) * step, top + step // 2 + 1, step)
        return [
            n
            for n in values
            if n <= top or all(self._affordable(n, each, method, ratio) for each in decoders)
        ]

    def _first_n(self) -> int:
        """The least n at which there is a rival, for regimes in which d grows."""
        if DERIVED.get(self.regime.name) != "d":
            return 1
        probe, n = build(self.family, max(DEFAULT_D, 10 * (self.k or 1)), self.k), 1
        while n < 10**9 and self.regime(Sizes(n, 0, probe.k, probe.alphabet)).d <= 2 * probe.k:
            n = math.ceil(n * 1.1)
        return n

    def _top(self, decoder: Decoder, method: str, ratio: float) -> int:
        top, error = self._first_n(), 3e-4 if method == "plain" else 1e-12
        # Where the model changes with n, the n that it needs is a fixed point.
        for _ in range(6 if self.regime.name in DERIVED else 1):
            try:
                needed = suggested_n(self.at(top)[1], decoder.kind, error)
            except InputError:
                break
            top = math.ceil(needed * (1 + 1 / ratio) / 2) if needed else RANGE_WITHOUT_SIGNAL
        return max(top, 3 * self._first_n())

    def _affordable(self, n: int, decoder: Decoder, method: str, ratio: float) -> bool:
        try:
            model = self.at(n)[1]
        except InputError:
            return False
        if not applies(method, model, n, controls(n, ratio), decoder):
            return False
        seconds = seconds_per_trial(method, model, n + controls(n, ratio), decoder)
        return self.regime.name not in DERIVED or seconds < SLOWEST_TRIAL[method]


def controls(n: int, ratio: float) -> int:
    """The rows from Q that go with n from P."""
    return n if ratio == 1 else max(1, round(n * ratio))


@lru_cache(maxsize=256)
def build(family: Member, d: Any, k: Any) -> Model:
    """The family's model. A size that is not given takes the default in the family's signature, if any."""
    defaults = [parameter.default for parameter in inspect.signature(family.function).parameters.values()]
    d, k = (
        given or (usual if default is inspect.Parameter.empty else default)
        for given, default, usual in zip((d, k), [*defaults, None, None], (DEFAULT_D, 1), strict=False)
    )
    if k and d and k > d:
        raise InputError(f"k={show(k)} is more than d={show(d)}")
    model = family(d, k)
    if isinstance(model, Mapping) and model.keys() == {"p", "q", "noise"}:
        model = model["p"], model["q"], model["noise"]
    if isinstance(model, tuple) and len(model) == 3:
        model = table_model(*model, d=d, k=k or 1)
    if not isinstance(model, Model) or (model.d, model.k) != (d or model.d, k or model.k):
        raise InputError(
            f"the plug-in {family.name} must return (p, q, noise), or a Model with d={d} and k={k}"
        )
    if family.plugin:
        check_network(model)
    return model
