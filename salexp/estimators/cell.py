"""A cell: one error rate to find, and when to stop looking."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from salexp.decoders.catalogue import Decoder
from salexp.models.model import Model

# Raise this with any change to the rows, placements, tie-breaks or proposals that a seed gives.
STREAM_VERSION = 1


@dataclass(frozen=True)
class Stop:
    max_trials: int
    max_errors: int | None = None
    relative_error: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Cell:
    """`n` rows from P and `n_q` from Q. `settings` are the keys that describe this one cell."""

    model: Model
    n: int
    n_q: int
    decoder: Decoder
    method: str = "plain"
    seed: int = 0
    stop: Stop
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def point(self) -> dict[str, Any]:
        """Everything that decides the data, which all decoders share."""
        model, seed = self.model, None if self.method == "exact" else self.seed
        sizes = {"d": model.d, "k": model.k, "n_p": self.n, "n_q": self.n_q}
        return {"laws": model.laws_key, **sizes, "seed": seed, "stream": STREAM_VERSION}

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides the outcome of each trial."""
        return {**self.point, "decoder": self.decoder.identity, "method": self.method}

    @cached_property
    def key(self) -> str:
        return key_of(self.identity)

    @cached_property
    def stream(self) -> np.uint64:
        return np.uint64(int(key_of(self.point)[1:17], 16))


def key_of(identity: dict[str, Any]) -> str:
    # The letter stops spreadsheets from reading a key as a number.
    return "c" + hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:23]
