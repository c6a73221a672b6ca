"""Regimes: how n, d and k are tied together. Each class's fields are its `regime.*` keys."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from salexp._util.defaults import configured
from salexp._util.keys import Settings
from salexp._util.parameters import OpenFraction, Positive, show
from salexp.errors import InputError

MAX_LOG_D = math.log(1e300)


class Sizes(NamedTuple):
    n: int
    d: int
    k: int
    alphabet: int


class Regime(ABC):
    name: ClassVar[str]
    # Whether it looks at the sizes at all. If not, a family may choose its own d.
    reads_sizes: ClassVar[bool] = True
    # The size, "d" or "k", that grows with n.
    growing: ClassVar[str | None] = None
    # The least n at which a default range ends.
    least_default_n: ClassVar[int] = 0

    @property
    def derived(self) -> str | None:
        """The size that it works out, and that therefore cannot be given."""
        return self.growing

    @abstractmethod
    def sizes(self, given: Sizes) -> Sizes: ...

    def columns(self, n: int, d: int, k: int) -> Settings:
        """What it adds to a row of the table."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Grid(Regime):
    """n, d and k as given."""

    name = "grid"
    reads_sizes = False

    def sizes(self, given: Sizes) -> Sizes:
        return given


class GrowingD(Regime):
    """What the regimes in which d follows from n share."""

    growing = "d"

    @abstractmethod
    def log_d(self, n: int) -> float: ...

    def d(self, n: int) -> int:
        return round(math.exp(self.log_d(n)))

    def sizes(self, given: Sizes) -> Sizes:
        if (log_d := self.log_d(given.n)) > MAX_LOG_D:
            raise InputError(f"d=e^{log_d:.4g} is past the limit of 1e300; lower n or the regime's parameter")
        return given._replace(d=self.d(given.n))


@configured("regime/exponential")
@dataclass(frozen=True, kw_only=True)
class Exponential(GrowingD):
    """d = e^(n·rate), rounded."""

    name = "exponential"
    rate: Positive

    def log_d(self, n: int) -> float:
        return n * self.rate


@configured("regime/polynomial")
@dataclass(frozen=True, kw_only=True)
class Polynomial(GrowingD):
    """d = n^gamma, rounded."""

    name = "polynomial"
    gamma: Positive

    def log_d(self, n: int) -> float:
        return self.gamma * math.log(n)

    def d(self, n: int) -> int:
        return n ** int(self.gamma) if self.gamma.is_integer() else round(n**self.gamma)


@configured("regime/rescaled")
@dataclass(frozen=True, kw_only=True)
class Rescaled(Regime):
    """n = theta·k·ln((d - k)/k), rounded. Without `theta`, n is as given and θ follows from it."""

    name = "rescaled"
    theta: Positive | None

    @property
    def derived(self) -> str | None:
        return "n" if self.theta else None

    def sizes(self, given: Sizes) -> Sizes:
        scale = self._scale(given.d, given.k)
        return given if self.theta is None else given._replace(n=max(1, round(self.theta * scale)))

    def columns(self, n: int, d: int, k: int) -> Settings:
        return {"theta": n / self._scale(d, k)}

    def _scale(self, d: int, k: int) -> float:
        if d <= 2 * k:
            raise InputError(
                f"regime=rescaled needs d > 2k, so that ln((d-k)/k) > 0, but d={show(d)} and k={k}"
            )
        return k * math.log((d - k) / k)


@configured("regime/growing_k")
@dataclass(frozen=True, kw_only=True)
class GrowingK(Regime):
    """The largest k for which n > g1 = exp(2k·ln A/(1 - epsilon)), and at least 1."""

    name = "growing_k"
    growing = "k"
    # k grows so slowly that the error can have vanished before it moves.
    least_default_n = 500
    epsilon: OpenFraction

    def sizes(self, given: Sizes) -> Sizes:
        most = (1 - self.epsilon) * math.log(given.n) / (2 * math.log(given.alphabet))
        return given._replace(k=max(1, math.ceil(most - 1e-12) - 1))


REGIMES: dict[str, type[Regime]] = {
    regime.name: regime for regime in (Grid, Exponential, Polynomial, Rescaled, GrowingK)
}
