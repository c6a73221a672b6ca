"""Expanding settings into cells, and naming every bad one before any is run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Literal

from salexp._util.keys import AUTO, Settings
from salexp._util.parameters import Whole, show
from salexp.decoders.base import Decoder
from salexp.decoders.plugin import PluginDecoder
from salexp.errors import InputError
from salexp.estimators.cell import Cell, Stop
from salexp.estimators.registry import METHODS, check_method
from salexp.planning.curves import FOUND_K, Curve, default_sizes
from salexp.planning.default_range import default_range
from salexp.planning.groups import Member, members_of
from salexp.planning.parts import cases_of, parts_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS, FAMILY
from salexp.planning.values import check_count, values_of

SIZES = ("n", "d", "k")
PLACES_SHOWN, CAUSES_SHOWN = 12, 48


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """The values of every key that describes a cell."""

    families: list[Member]
    regimes: list[Member]
    decoders: list[Member]
    axes: dict[str, list[Any]]

    @classmethod
    def of(cls, settings: Settings, folders: tuple[Path, ...] = ()) -> Sweep:
        families, regimes, decoders = (members_of(group, settings, folders) for group in CELL_GROUPS)
        axes = {key: axis_of(key, settings) for key in CELL_KEYS}
        if AUTO in axes["k"]:
            for family in families:
                if default_sizes(family)[1] is not None:
                    raise InputError(f"family={family.name} cannot work out k=auto; give a number, as in k=2")
            axes["k"] = list(dict.fromkeys(None if k == AUTO else k for k in axes["k"]))
        check_count("the sweep", math.prod(map(len, [families, regimes, decoders, *axes.values()])), "cells")
        for size in SIZES:
            if axes[size] != [None] and all(regime().derived == size for regime in regimes):
                raise InputError(f"regime={regimes[0].name} works out {size}, so {size} cannot be given too")
        return cls(families=families, regimes=regimes, decoders=decoders, axes=axes)

    def curves(self) -> Iterator[Curve]:
        for family, regime in product(self.families, self.regimes):
            ds, ks = ([None] if regime().derived == size else self.axes[size] for size in ("d", "k"))
            yield from (Curve(family=family, regime_member=regime, d=d, k=k) for k, d in product(ks, ds))

    def values_of_n(self, curve: Curve) -> list[Any]:
        """``[None]`` if none is given, and a stand-in where the regime works n out."""
        return [1] if curve.regime.derived == "n" else self.axes["n"]

    def choices(self) -> Iterator[Settings]:
        """Each combination of the keys that leave the model alone."""
        keys = [key for key in self.axes if key not in SIZES]
        for values in product(*(self.axes[key] for key in keys)):
            yield dict(zip(keys, values, strict=True))


def axis_of(key: str, settings: Settings) -> list[Any]:
    """The values of one of a cell's keys."""
    annotation, default = CELL_KEYS[key]
    # Sizes below 1 are kept here, to be named with the other bad points.
    lenient = {"n": Whole | None, "k": Whole | Literal["auto"] | None}
    return values_of(key, settings.get(key, default), lenient.get(key, annotation))


class BadPoints:
    """The refusals met in a sweep, grouped by cause."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = defaultdict(dict)

    @contextmanager
    def noted(self, curve: Curve, n: int | None = None) -> Iterator[None]:
        """Note an InputError in the block, and go on."""
        try:
            yield
        except InputError as error:
            place = {"family": curve.family.name, "n": n, "d": curve.d, "k": curve.k}
            self._places[str(error)][
                " ".join(f"{k}={show(v)}" for k, v in place.items() if v is not None)
            ] = None

    def raise_any(self) -> None:
        causes = [
            f"{cause}\n    at {'; '.join(_abridged(list(places), PLACES_SHOWN))}"
            for cause, places in self._places.items()
        ]
        if causes:
            lines = ["the sweep has bad points, so nothing was run:", *_abridged(causes, CAUSES_SHOWN)]
            raise InputError("\n  ".join(lines))


def _abridged(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [*items[:most], f"and {len(items) - most} more"]


def decoder_of(member: Member) -> Decoder:
    return PluginDecoder(name=member.name, plugin=member.plugin) if member.plugin else member()


def with_decoder(settings: Settings, default: str) -> Settings:
    """For verbs that answer for one decoder unless asked for more."""
    return settings if "decoder._target_" in settings else {"decoder": default, **settings}


def cells_of(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Cell]:
    """Every cell of a study, each once.

    Examples
    --------
    >>> [(cell.decoder.name, cell.n) for cell in cells_of({"n": "10..20:10"})]
    [('esd', 10), ('mld', 10), ('esd', 20), ('mld', 20)]
    """
    cells: dict[str, Cell] = {}
    bad_points = BadPoints()
    cases = [(part, case) for part, own in parts_of(settings).items() for case in cases_of(own)]
    for part, own in cases:
        sweep = Sweep.of(own, folders)
        for curve, choice in product(sweep.curves(), sweep.choices()):
            values = []
            with bad_points.noted(curve):
                values = _given_or_default_n(sweep, curve, choice)
            for n, member in product(values, sweep.decoders):
                with bad_points.noted(curve, n):
                    cell = cell_at(curve, n, member, {**choice, "part": part} if part else choice)
                    cells.setdefault(repr(cell.settings), cell)
            check_count("the sweep", len(cells), "cells")
    bad_points.raise_any()
    return list(cells.values())


def _given_or_default_n(sweep: Sweep, curve: Curve, choice: Settings) -> list[int]:
    if curve.k is not None and curve.k < 1:
        raise InputError(f"k={curve.k} must be at least 1")
    values = sweep.values_of_n(curve)
    if values == [None]:
        decoders = [decoder_of(member) for member in sweep.decoders]
        return default_range(curve, decoders, METHODS[choice["method"]], choice["ratio"])
    if None in values:
        raise InputError("n=null must be at least 1")
    return values


def cell_at(curve: Curve, n: int, member: Member, choice: Settings) -> Cell:
    """The cell of one decoder, and one of `Sweep.choices`, at a point."""
    point, method = curve.at(n), METHODS[choice["method"]]
    problem = point.problem(decoder_of(member), choice["ratio"])
    check_method(method, problem)

    stops = {name: choice[f"stop.{name}"] for name in method.stop_keys}
    if stops.get("relative_error") == AUTO:
        stops["relative_error"] = method.default_relative_error(problem)
    settings = point.settings | member.settings
    settings |= {key: value for key, value in choice.items() if not key.startswith("stop.")}
    settings |= {f"stop.{name}": value for name, value in stops.items()}
    if member.plugin:
        settings["decoder.source"] = member.plugin.digest
    if method.is_exact:
        del settings["seed"]
    if stops.get("max_trials", AUTO) == AUTO:
        stops["max_trials"] = method.default_trials(problem)
    return Cell(**vars(problem), method=method, seed=choice["seed"], stop=Stop(**stops), settings=settings)


def cell_named(name: Settings) -> Cell:
    """The cell that a stored name, an earlier cell's `settings`, describes today."""
    name = dict(name)
    if name["family"] in FAMILY.members:
        name["k"] = name.pop(FOUND_K, name["k"])
    settings: Settings = {key: value for key, value in name.items() if key in CELL_KEYS}
    for group in ("family", "decoder"):
        own = {key.partition(".")[2]: value for key, value in name.items() if key.startswith(f"{group}.")}
        own.pop("source", None)
        settings[group] = {"name": name[group], **own}
    return cells_of(settings)[0]
