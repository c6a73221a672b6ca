"""`theory`: what the theory says at each point of a sweep."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

lazy import pandas as pd

from salexp._util.keys import Key, Settings
from salexp._util.parameters import File
from salexp.api.answers import checked_out, frame_of_answers, write_answers
from salexp.bounds.report import decoder_exponents, report
from salexp.composing.settings import from_python
from salexp.composing.verbs import Verb
from salexp.decoders.base import Decoder
from salexp.errors import InputError
from salexp.models.model import Model
from salexp.planning.parts import cases_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.sweep import SIZES, BadPoints, Sweep, decoder_of

TABLE = "theory.csv"
VERB = Verb(
    keys={**{key: CELL_KEYS[key] for key in SIZES}, "out": Key(File, Path("results/theory"))},
    groups=CELL_GROUPS,
    sweeping=SIZES,
    default_decoder=lambda _: "esd",
)


class Answer(NamedTuple):
    names: Settings  # the family's and the regime's keys
    report: dict[str, Any]

    @property
    def row(self) -> dict[str, Any]:
        return self.names | self.report


class _Place(NamedTuple):
    family: str  # the same for the points that share a B
    n: int | None
    model: Model
    names: Settings


def theory(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> pd.DataFrame:
    """A model's constants, exponents, thresholds, bounds and verdict, as `salexp theory` gives them.

    Parameters
    ----------
    settings : mapping, optional
        Keys, dotted or nested, such as ``{"family.delta": 0.3}``.
    **keys
        More keys. A list or a range sweeps.

        family, regime, n, d, k, study
            As for `salexp.run`. Without n there are no bounds at n, and no verdict.
        decoder : str or dict, default "esd"
        out : path, optional
            A folder for theory.csv. By default none.

    Returns
    -------
    pandas.DataFrame
        One row for each decoder and point. B is the least exponent among the points of one family.

    Examples
    --------
    >>> import salexp
    >>> salexp.theory(decoder="mld", d=1e6, n=[2, 14, 60]).verdict.tolist()
    ['impossible', 'between', 'achievable']
    """
    composed = from_python(VERB, settings, keys)
    return frame_of_answers([answer.row for answer in answers_for(composed.settings, composed.folders)])


def answers_for(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Answer]:
    """A report for each decoder and point, which is also written if the settings give `out`."""
    out = checked_out(settings)
    asked: dict[str, tuple[Decoder, list[_Place]]] = {}
    for case in cases_of(settings):
        sweep = Sweep.of(VERB.with_decoder(case), folders)
        places = _places(sweep)
        for member in sweep.decoders:
            # The report has the decoder's name and smoothing.
            own = {k: v for k, v in member.settings.items() if k not in ("decoder", "decoder.smoothing")}
            named = (place._replace(names=place.names | own) for place in places)
            asked.setdefault(repr(member.settings), (decoder_of(member), []))[1].extend(named)
    answers = [answer for decoder, places in asked.values() for answer in _answers(decoder, places)]
    if out:
        write_answers([answer.row for answer in answers], out / TABLE)
    return answers


def _answers(decoder: Decoder, places: list[_Place]) -> Iterator[Answer]:
    least: dict[str, float] = {}
    unknown: set[str] = set()
    for place in places:
        if (exponent := decoder_exponents(place.model, decoder).least) is not None:
            least[place.family] = min(exponent, least.get(place.family, exponent))
        elif place.model.k < place.model.d:
            unknown.add(place.family)
    for place in places:
        found = report(place.model, place.n, decoder, B=least.get(place.family))
        if found["B"] is not None and place.family in unknown:
            found["notes"].append("B is the least over the points that have an exponent, not over all.")
        yield Answer(names=place.names, report=found)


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
                places.append(
                    _Place(
                        family=repr(curve.family.settings), n=n and point.n, model=point.model, names=names
                    )
                )
    bad_points.raise_any()
    return places
