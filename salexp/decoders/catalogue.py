"""The decoders by name: what each accepts and costs, and how to set one up for a sample.

This module does not import numba, so a study can be checked and refused before anything is compiled.
"""

import math
import operator
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from salexp._util.parameters import Within
from salexp._util.plugins import Plugin
from salexp.errors import PluginError
from salexp.models.model import Model

if TYPE_CHECKING:
    from salexp.decoders.compiled.scores import Score
    from salexp.kernels.packed import Packed

Smoothing = Annotated[float, Within(0, 1e6)]
EXHAUSTIVE = ("esd", "esd_sym", "mld", "bayes")


@dataclass(frozen=True)
class Decoder:
    name: str
    smoothing: float = 0.0
    plugin: Plugin | None = None

    @property
    def kind(self) -> str:
        """The built-in decoder's name; a plug-in cannot pass for one by its label."""
        return "plugin" if self.plugin else self.name

    @property
    def identity(self) -> object:
        """Everything about the decoder that decides its answers."""
        return self.plugin.identity if self.plugin else [self.name, self.smoothing]

    def candidates(self, d: int, k: int) -> int:
        """How many tables one decoding scores."""
        if self.kind in EXHAUSTIVE:
            return math.comb(d, k)
        return {"tree": d * d, "greedy": d * k}.get(self.kind, d)

    def compiled(self, sample: "Packed", k: int, halt: np.ndarray, model: Model | None = None) -> Any:
        """The decoder as a named tuple whose `decode` method kernels can call."""
        from salexp.decoders.compiled.baselines import greedy_for, marginal_for
        from salexp.decoders.compiled.exhaustive import search_for
        from salexp.decoders.compiled.leaders import leaders_for
        from salexp.decoders.compiled.tree import tree_for

        score = self.score(sample.n_p, sample.n_q, model)
        # A sample of counts has k = 1, where every decoder is a search over single columns.
        if self.name in EXHAUSTIVE or sample.counted:
            return search_for(sample, score, leaders_for(k), halt)
        if self.name == "tree":
            return tree_for(sample, k, score, halt)
        if self.name == "marginal":
            return marginal_for(sample, k, score, halt)
        strata = min(int(sample.alphabets.max()) ** min(k - 1, 64), sample.n_p + sample.n_q)
        return greedy_for(sample, k, strata, score, halt)

    def score(self, n_p: int, n_q: int, model: Model | None = None) -> "Score":
        from salexp.decoders.compiled import scores

        if self.score_name == "bayes" and model:
            return scores.posterior_score(n_p, n_q, model)
        if self.score_name == "mld":
            return scores.information_score(n_p, n_q)
        build = {"esd": scores.kl_score, "esd_sym": scores.symmetric_kl_score}[self.score_name]
        return build(n_p, n_q, self.smoothing)

    @property
    def score_name(self) -> str:
        return {"tree": "esd", "marginal": "mld", "greedy": "mld"}.get(self.name, self.name)


def plugin_choice(plugin: Plugin, x: np.ndarray, y: np.ndarray, k: int, tie_key: int) -> tuple[int, ...]:
    """The columns that a user's decoder picks, checked and sorted."""
    extras = {"rng": np.random.default_rng(tie_key)} if "rng" in plugin.parameters else {}
    # Wide integers, so that a user's arithmetic on symbols cannot overflow.
    answer = plugin(x.astype(np.int64), y.astype(np.int64), k, **extras)
    try:
        columns = sorted(map(operator.index, answer if np.iterable(answer) else [answer]))
    except TypeError:
        columns = []
    if not (len(columns) == len(set(columns)) == k and columns[0] >= 0 and columns[-1] < x.shape[1]):
        raise PluginError(
            f"the plug-in {plugin.name} returned {reprlib.repr(answer)}; a decoder must return k={k} "
            f"different column numbers from 0 to {x.shape[1] - 1}"
        )
    return tuple(columns)


def _plain(name: str) -> Callable[..., Decoder]:
    return lambda: Decoder(name)


def _smoothed(name: str) -> Callable[..., Decoder]:
    def decoder(*, smoothing: Smoothing = 0.0) -> Decoder:
        return Decoder(name, smoothing)

    return decoder


DECODERS = {name: _smoothed(name) for name in ("esd", "esd_sym", "tree")} | {
    name: _plain(name) for name in ("mld", "bayes", "marginal", "greedy")
}
