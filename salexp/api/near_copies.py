"""What `samplesize` adds where a salient column has near-copies."""

from collections.abc import Callable
from dataclasses import replace

from salexp.estimators.base import Columns
from salexp.models.model import Model
from salexp.planning.curves import Curve

STAND_IN_KEYS = {"n": "n_stand_in", "n_low": "n_stand_in_low", "n_high": "n_stand_in_high"}
_LENIENT = "each salient column or a stand-in"


def why_hopeless(model: Model) -> str | None:
    """Why it is no use to search for the n that finds S exactly."""
    if model.pilot and model.pilot.obstacle and model.pilot_columns and not model.pilot.accepts_stand_ins:
        return f"exact recovery is hopeless, so no n will do in practice: {model.pilot.obstacle}"
    return None


def with_stand_ins(answer: Columns, curve: Curve, ask: Callable[[Curve], Columns]) -> Columns:
    """`answer`, and beside it the n for finding each salient column or a stand-in, if there are any."""
    pilot = curve.at(1).model.pilot
    if pilot and not pilot.linked.size and answer["n_checked"] is None:
        return _noted(answer, "no column is linked to S, so family.dependence=false is a fair way out")
    if not (pilot and pilot.stands_for):
        return answer
    if pilot.accepts_stand_ins:
        return _noted(answer, f"n is for finding {_LENIENT}")
    family = replace(curve.family, parameters=curve.family.parameters | {"stand_ins": True})
    lenient = ask(replace(curve, family=family))
    answer = answer | {name: lenient[key] for key, name in STAND_IN_KEYS.items()}
    answer["trials"] += lenient["trials"]
    if lenient["n"] is None:
        return _noted(answer, f"for finding {_LENIENT}, {lenient['note']}")
    found = f"n={lenient['n']} ({lenient['n_low']} to {lenient['n_high']}) finds {_LENIENT}"
    return _noted(answer, found, lenient["note"])


def _noted(answer: Columns, *notes: str | None) -> Columns:
    return answer | {"note": "; ".join(dict.fromkeys(filter(None, [answer["note"], *notes])))}
