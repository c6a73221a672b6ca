"""Expanding settings into cells, and naming every bad one before any is run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from salexp._util.parameters import show
from salexp.bounds.assumptions import assumptions
from salexp.decoders.catalogue import Decoder
from salexp.errors import InputError, notices
from salexp.estimators import methods
from salexp.estimators.cell import Cell, Stop
from salexp.models.model import Model
from salexp.planning.members import Member, members_of
from salexp.planning.points import Curve, controls
from salexp.planning.regimes import DERIVED, rescaling
from salexp.planning.schema import AUTO, CELL_KEYS
from salexp.planning.settings import MAX_CELLS, Settings, count_cells, flatten, values_of

SWEPT_GROUPS = ("family", "regime", "decoder")
SHOWN = 12
_OWN_STOPS = {
    "plain": ("max_trials", "max_errors"),
    "importance": ("max_trials", "relative_error"),
    "exact": (),
}


@dataclass(frozen=True)
class Sweep:
    """The values of every key that describes a cell."""

    families: list[Member]
    regimes: list[Member]
    decoders: list[Member]
    axes: dict[str, list[Any]]

    @classmethod
    def of(cls, settings: Settings, folders: tuple[Path, ...] = ()) -> "Sweep":
        families, regimes, decoders = (members_of(group, settings, folders) for group in SWEPT_GROUPS)
        # Sizes below 1 are kept here, to be named with the other bad points.
        kinds = {key: int | None if key in ("n", "k") else kind for key, (kind, _) in CELL_KEYS.items()}
        axes = {key: values_of(key, settings.get(key, CELL_KEYS[key].default), kinds[key]) for key in kinds}
        check_size(count_cells([families, regimes, decoders, *axes.values()]))
        for size in ("n", "d", "k"):
            deciding = [regime for regime in regimes if _decides(regime) == size]
            if axes[size] != [None] and len(deciding) == len(regimes):
                raise InputError(f"regime={deciding[0].name} works out {size}, so {size} cannot be given too")
        return cls(families, regimes, decoders, axes)

    def curves(self) -> Iterator[Curve]:
        for family, regime in product(self.families, self.regimes):
            ds, ks = ([None] if _decides(regime) == size else self.axes[size] for size in ("d", "k"))
            yield from (Curve(family, regime, d, k) for k, d in product(ks, ds))

    def sizes(self, curve: Curve) -> list[int | None]:
        return [1] if _decides(curve.regime) == "n" else self.axes["n"]

    def choices(self) -> Iterator[Settings]:
        """Each combination of the keys that leave the model alone."""
        keys = [key for key in self.axes if key not in ("n", "d", "k")]
        for values in product(*(self.axes[key] for key in keys)):
            yield dict(zip(keys, values, strict=True))


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"the sweep has {show(cells)} cells, past the limit of {MAX_CELLS}; split it into several runs"
        )


def _decides(regime: Member) -> str | None:
    return "n" if regime.parameters.get("theta") else DERIVED.get(regime.name)


def decoder_of(member: Member) -> Decoder:
    return Decoder(member.name, plugin=member.plugin) if member.plugin else member()


def with_decoder(settings: Settings, default: str) -> Settings:
    """For verbs that answer for one decoder unless asked for more."""
    return settings if "decoder._target_" in settings else {"decoder": default, **settings}


def parts_of(settings: Settings) -> dict[str | None, Settings]:
    """A study's named parts, each laid over the settings that they share; or the whole study, unnamed."""
    shared = {key: value for key, value in settings.items() if key not in ("parts", "claim")}
    return {name: overridden(shared, part) for name, part in own_parts(settings).items()} or {None: shared}


def own_parts(settings: Settings) -> dict[str, Settings]:
    """What each part sets for itself."""
    parts = settings.get("parts") or {}
    if not isinstance(parts, Mapping) or not all(isinstance(part or {}, Mapping) for part in parts.values()):
        raise InputError(
            f"parts must map names to settings, as in `parts: {{small: {{d: 10}}}}`, not be {parts}"
        )
    return {str(name): flatten(part or {}) for name, part in parts.items()}


def overridden(settings: Settings, overrides: Settings) -> Settings:
    """`overrides` laid over a study and its parts. A new family or regime drops the old one's parameters."""
    replaced = tuple(
        f"{group}."
        for group in SWEPT_GROUPS[:2]
        if overrides.get(group, None) not in (None, settings.get(group))
    )
    merged = {key: value for key, value in settings.items() if not key.startswith(replaced)} | overrides
    if (parts := own_parts(settings)) and "parts" not in overrides:
        merged["parts"] = {name: overridden(part, overrides) for name, part in parts.items()}
    return merged


class Problems:
    """Bad points, grouped by cause."""

    def __init__(self) -> None:
        self.places: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, error: InputError, curve: Curve, n: int | None) -> None:
        place = {"family": curve.family.name, "n": n, "d": curve.d, "k": curve.k}
        self.places[str(error)][" ".join(f"{k}={show(v)}" for k, v in place.items() if v is not None)] = None

    def raise_any(self) -> None:
        lines = []
        for cause, places in self.places.items():
            more = f"; and {len(places) - SHOWN} more" * (len(places) > SHOWN)
            lines.append(f"{cause}\n    at {'; '.join(list(places)[:SHOWN])}{more}")
        if len(lines) > 4 * SHOWN:
            lines[4 * SHOWN :] = [f"and {len(lines) - 4 * SHOWN} more"]
        if lines:
            raise InputError("\n  ".join(["the sweep has bad points, so nothing was run:", *lines]))


def cells_of(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Cell]:
    """Every cell of a study, each once."""
    cells: dict[str, Cell] = {}
    problems = Problems()
    for part, own in parts_of(settings).items():
        sweep = Sweep.of(own, folders)
        decoders = [decoder_of(member) for member in sweep.decoders]
        for curve, choice in product(sweep.curves(), list(sweep.choices())):
            sizes, n = sweep.sizes(curve), None
            try:
                if curve.k is not None and curve.k < 1:
                    raise InputError(f"k={curve.k} must be at least 1")
                if sizes == [None]:
                    sizes = list(curve.default_range(decoders, choice["method"], choice["ratio"]))
            except InputError as error:
                problems.add(error, curve, None)
                continue
            for n, member in product(sizes, sweep.decoders):
                try:
                    cell = cell_at(curve, n, member, {**choice, "part": part} if part else choice)
                    cells.setdefault(repr(cell.settings), cell)
                except InputError as error:
                    problems.add(error, curve, n)
            check_size(len(cells))
    problems.raise_any()
    return list(cells.values())


def point_at(curve: Curve, n: int | None) -> tuple[int, Model, Settings]:
    """The rows from P, the model, and the settings that name them."""
    if n is None or n < 1:
        raise InputError(f"n={show(n)} must be at least 1")
    n, model = curve.at(n)
    settings = {**curve.family.settings, **curve.regime.settings, "n": n, "d": model.d, "k": model.k}
    if curve.regime.name == "rescaled":
        settings["theta"] = n / rescaling(model.d, model.k)
    # What a name alone does not pin down.
    if curve.family.plugin:
        settings["family.source"] = curve.family.plugin.digest
    elif curve.family.name == "fitted":
        settings["family.source"] = "s" + model.laws_key[:15]
    return n, model, settings


def cell_at(curve: Curve, n: int | None, member: Member, choice: Settings) -> Cell:
    n, model, settings = point_at(curve, n)
    decoder, method, n_q = decoder_of(member), choice["method"], controls(n, choice["ratio"])
    methods.check(method, model, n, n_q, decoder)
    stops = {name: choice[f"stop.{name}"] for name in _OWN_STOPS[method]}
    settings |= member.settings | {key: value for key, value in choice.items() if not key.startswith("stop.")}
    settings |= {f"stop.{name}": value for name, value in stops.items()}
    if member.plugin:
        settings["decoder.source"] = member.plugin.digest
    if method == "exact":
        del settings["seed"]
    if stops.get("max_trials", AUTO) == AUTO:
        stops["max_trials"] = methods.default_trials(method, model, n + n_q, decoder)
    return Cell(
        model=model,
        n=n,
        n_q=n_q,
        decoder=decoder,
        method=method,
        seed=choice["seed"],
        stop=Stop(**stops),
        settings=settings,
    )


def warn_of_assumptions(cells: list[Cell]) -> None:
    """One notice for each way in which a family breaks the paper's assumptions."""
    models = {cell.model.laws_key: (cell.settings["family"], cell.model) for cell in cells}
    held = [(name, model.k, assumptions(model)) for name, model in models.values()]
    for name, k in dict.fromkeys((name, k) for name, k, found in held if found.A2 is False):
        notices.warning(
            f"family={name} at k={k} has η ≤ 0 (A2 fails): a rival looks as salient as S, "
            "so there are no upper bounds"
        )
    for name in dict.fromkeys(name for name, _, found in held if not found.A3):
        notices.warning(f"family={name} has a cell that only one class can show, so L is infinite (A3 fails)")
