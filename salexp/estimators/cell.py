"""A cell: one error rate to find, and when to stop looking."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from salexp._util.digests import key_of
from salexp._util.keys import Settings
from salexp.decoders.base import Decoder
from salexp.models.model import Model
lazy from salexp.estimators.base import Method

# Raise this with any change to the rows, placements or tie-breaks that a seed gives.
STREAM_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Stop:
    """A cell ends at whichever of these its method meets first."""

    max_trials: int
    max_errors: int | None = None
    relative_error: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """A decoder facing `n` rows from P and `n_q` from Q."""

    model: Model
    n: int
    n_q: int
    decoder: Decoder

    @property
    def rows(self) -> int:
        return self.n + self.n_q


@dataclass(frozen=True, eq=False, kw_only=True)
class Cell(Problem):
    """A problem, and how its error rate is to be found."""

    method: "Method"  # noqa: UP037 (a field's annotation would load it)
    seed: int = 0
    stop: Stop
    settings: Settings = field(default_factory=dict)  # the keys that describe this one cell

    @property
    def point(self) -> dict[str, Any]:
        """Everything that decides the data, which all decoders share."""
        model, seed = self.model, None if self.method.is_exact else self.seed
        sizes = {"d": model.d, "k": model.k, "n_p": self.n, "n_q": self.n_q}
        return {"laws": model.laws_key, **sizes, "seed": seed, "stream": STREAM_VERSION}

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides the outcome of each trial."""
        return {
            **self.point,
            "decoder": self.decoder.identity,
            "method": self.method.name,
            **self.method.versions,
        }

    @cached_property
    def key(self) -> str:
        return key_of(self.identity)

    @cached_property
    def stream(self) -> np.uint64:
        return np.uint64(int(key_of(self.point)[1:17], 16))
