"""`theory`: what the theory says at each point of a sweep."""

from pathlib import Path
from typing import Any, NamedTuple

from salexp._util.keys import Settings
from salexp.bounds.report import decoder_exponents, report
from salexp.errors import InputError
from salexp.models.model import Model
from salexp.planning.groups import Member
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.sweep import SIZES, BadPoints, Sweep, decoder_of, with_decoder

GROUPS = CELL_GROUPS
KEYS = {key: CELL_KEYS[key] for key in SIZES}


class Answer(NamedTuple):
    names: Settings  # the family's and the regime's keys
    report: dict[str, Any]


class _Place(NamedTuple):
    family: Member
    n: int | None
    model: Model
    names: Settings


def theory(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Answer]:
    """A report for each decoder and point. B is the least exponent among the points of one family."""
    sweep = Sweep.of(with_decoder(settings, "esd"), folders)
    places, answers = _places(sweep), []
    for decoder in map(decoder_of, sweep.decoders):
        least: dict[Member, float] = {}
        unknown: set[Member] = set()
        for place in places:
            if (exponent := decoder_exponents(place.model, decoder).least) is not None:
                least[place.family] = min(exponent, least.get(place.family, exponent))
            elif place.model.k < place.model.d:
                unknown.add(place.family)
        for place in places:
            found = report(place.model, place.n, decoder, B=least.get(place.family))
            if found["B"] is not None and place.family in unknown:
                found["notes"].append("B is the least over the points that have an exponent, not over all.")
            answers.append(Answer(names=place.names, report=found))
    return answers


def _places(sweep: Sweep) -> list[_Place]:
    places, bad_points = [], BadPoints()
    for curve in sweep.curves():
        for n in sweep.values_of_n(curve):
            with bad_points.noted(curve, n):
                if n is None and curve.regime.growing:
                    raise InputError(f"regime={curve.regime.name} needs n")
                point = curve.at(1 if n is None else n)
                names = {
                    key: value
                    for key, value in point.settings.items()
                    if key.startswith(("family", "regime"))
                }
                places.append(_Place(family=curve.family, n=n and point.n, model=point.model, names=names))
    bad_points.raise_any()
    return places
