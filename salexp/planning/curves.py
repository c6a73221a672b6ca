"""From one choice of family, regime, d and k to the model at each n."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from salexp._util.keys import AUTO, Settings
from salexp._util.parameters import show
from salexp.decoders.base import Decoder
from salexp.errors import InputError
from salexp.estimators.cell import Problem
from salexp.models.model import Model, checked_copy, table_model
from salexp.planning.groups import Member
from salexp.planning.plugin_keys import REQUIRED
from salexp.planning.regimes import Regime, Sizes
from salexp.planning.schema import DEFAULT_D

FOUND_K = "family.k"  # in the name of a cell whose k was not given but found


class Point(NamedTuple):
    n: int  # the rows from P, which the regime may have decided
    model: Model
    settings: Settings  # the keys that name this point

    def problem(self, decoder: Decoder, ratio: float) -> Problem:
        """The problem with `ratio` rows from Q for each row from P."""
        n_q = self.n if ratio == 1 else max(1, round(self.n * ratio))
        return Problem(model=self.model, n=self.n, n_q=n_q, decoder=decoder)


@dataclass(frozen=True, kw_only=True)
class Curve:
    """A model for every n. A size that is None is left to the family or the regime."""

    family: Member
    regime_member: Member
    d: int | None
    k: int | None

    @cached_property
    def regime(self) -> Regime:
        return self.regime_member()

    @cached_property
    def reads_file(self) -> bool:
        parameters = self.family.parameters.values()
        return not self.family.plugin and any(isinstance(value, Path) for value in parameters)

    @cached_property
    def finds_k(self) -> bool:
        """Whether k is found from a file. Told that same k, the family may settle on another model."""
        return self.reads_file and self.k is None and self.regime.derived != "k"

    def sizes(self, n: int) -> Sizes:
        """What the regime makes of n."""
        own_d = self.family.model and self.family.model.d
        # Only a model can say what its k and alphabet are.
        probe = build(self.family, own_d or max(DEFAULT_D, 10 * (self.k or 1)), self.k)
        d = self.d or (probe.d if own_d else DEFAULT_D)
        return self.regime.sizes(Sizes(n=n, d=d, k=probe.k, alphabet=probe.alphabet))

    def at(self, n: int) -> Point:
        if n < 1:
            raise InputError(f"n={show(n)} must be at least 1")
        if self.regime.reads_sizes:
            n, d, k, _ = self.sizes(n)
            model = build(self.family, d, None if self.finds_k else k)
        else:
            model = build(self.family, self.d, self.k)
        settings = {**self.family.settings, **self.regime_member.settings, "n": n, "d": model.d, "k": model.k}
        settings |= self.regime.columns(n, model.d, model.k)
        # What a name alone does not pin down.
        if self.reads_file or self.family.model:
            settings["family.source"] = "s" + model.laws_key[:15]
        elif self.family.plugin:
            settings["family.source"] = self.family.plugin.digest
        if self.finds_k:
            settings[FOUND_K] = AUTO
        return Point(n=n, model=model, settings=settings)


def default_sizes(family: Member) -> list[Any]:
    """The defaults of d and k in its signature. None means that the family works that size out."""
    if family.model:
        return [family.model.d, family.model.k]
    defaults = [parameter.default for parameter in inspect.signature(family.function).parameters.values()]
    return [*defaults, None, None][:2]


@lru_cache(maxsize=256)
def build(family: Member, d: int | None, k: int | None) -> Model:
    """The family's model. A size that is not given takes the default in the family's signature, if any."""
    default_d, default_k = default_sizes(family)
    d = d or (DEFAULT_D if default_d is REQUIRED else default_d)
    k = k or (1 if default_k is REQUIRED else default_k)
    if k and d and k > d:
        raise InputError(f"k={show(k)} is more than d={show(d)}")
    if own := family.model:
        if k != own.k:
            raise InputError(f"family={family.name} is a Model with k={own.k}, so it cannot have k={show(k)}")
        return checked_copy(own, d or own.d)
    model = family(d, k)
    if isinstance(model, Mapping) and model.keys() == {"p", "q", "noise"}:
        model = model["p"], model["q"], model["noise"]
    if isinstance(model, tuple) and len(model) == 3:
        model = table_model(*model, d=d or DEFAULT_D, k=k or 1)
    if not isinstance(model, Model) or (model.d, model.k) != (d or model.d, k or model.k):
        raise InputError(
            f"the plug-in {family.name} must return (p, q, noise), or a Model with d={d} and k={k}"
        )
    return checked_copy(model, model.d) if family.plugin else model
