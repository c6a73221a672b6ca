"""The conditions of `view.where`, such as ``decoder=mld,d=10,100,n>=50``."""

import operator
import re
from collections.abc import Iterable
from typing import NamedTuple

lazy import pandas as pd

from salexp._util.parameters import Real, convert, show
from salexp.errors import InputError, unknown
from salexp.storage.columns import values_in

_INEQUALITIES = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_CONDITION = re.compile(r"([\w.]+)\s*(<=|>=|!=|==?|<|>)\s*(\S.*)")


class Condition(NamedTuple):
    """A test of one column."""

    column: str
    relation: str  # "=", "!=" or an inequality
    values: list[str]  # as typed; an inequality has one

    def select(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that pass. To leave none is taken for a mistake."""
        if self.column not in frame:
            raise unknown("key in view.where:", self.column, frame.columns)
        kept = frame[self._holds(frame[self.column])]
        if kept.empty and not frame.empty:
            seen = list(dict.fromkeys(map(show, values_in(frame[self.column]))))
            listed = seen if len(seen) <= 20 else [*seen[:20], "…"]
            raise InputError(
                f"view.where={self.column}{self.relation}{','.join(self.values)} leaves no rows; "
                f"{self.column} takes the values {', '.join(listed)}"
            )
        return kept

    def _holds(self, column: pd.Series) -> pd.Series:
        if self.relation in _INEQUALITIES:
            numbers = pd.to_numeric(column, errors="coerce").astype(float)
            return _INEQUALITIES[self.relation](numbers, float(self.values[0]))
        spellings = pd.Series(map(_canonical, values_in(column)), column.index)
        found = spellings.isin(map(_canonical, self.values))
        return found if self.relation == "=" else ~found


def parse_conditions(items: Iterable[str]) -> tuple[Condition, ...]:
    """A bare value adds to the condition before it: ``d=10,100`` keeps both, as does ``d=10,d=100``."""
    conditions: list[Condition] = []
    for item in items:
        last = conditions[-1] if conditions else None
        if match := _CONDITION.fullmatch(item):
            column, relation, value = match[1], match[2].replace("==", "="), match[3]
            if relation in _INEQUALITIES:
                convert(f"in view.where={item}, the limit", value, Real)
            if last and last.column == column and last.relation == relation == "=":
                last.values.append(value)
            else:
                conditions.append(Condition(column=column, relation=relation, values=[value]))
        elif last and last.relation not in _INEQUALITIES and not re.search("[=<>]", item):
            last.values.append(item)
        else:
            raise InputError(f"view.where={item} must be a condition such as decoder=mld, d=10,100 or n>=50")
    return tuple(conditions)


def _canonical(value: object) -> str:
    """One spelling for 1e3, 1000 and 1000.0, alone or in a list."""
    text = show(value).strip()
    if text.startswith("[") and text.endswith("]"):
        return show([_canonical(item) for item in text[1:-1].split(",")])
    try:
        return show(float(text))
    except ValueError:
        return text
