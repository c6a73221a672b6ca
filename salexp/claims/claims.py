"""The `claim` block of a study: what is asserted, how it is drawn and checked, and what should come out."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_type_hints

lazy import pandas as pd

from salexp._util.keys import Settings, flatten
from salexp._util.parameters import (
    Flag,
    Names,
    NonNegative,
    OpenFraction,
    Text,
    convert,
)
from salexp.claims.checks import TESTS, Finding
from salexp.errors import InputError, unknown
from salexp.planning.parts import overridden, parts_of
from salexp.plots.view import View

# In the paper's order of argument.
CLAIMS = (
    "proposition1",
    "proposition2",
    "theorem3",
    "corollary4",
    "theorem5",
    "corollary6",
    "corollary7",
    "phase",
    "threshold",
    "asthma",
    "proposition8",
    "figure1",
    "unknown_k",
)
# The paper and its supplement give one result two names.
OTHER_NAMES = {"lemma1": "proposition1"}


@dataclass(frozen=True)
class Check:
    """One test on the rows of one part. A `corrected` one tests a repair of what the paper prints."""

    says: Text
    part: Text
    test: Text
    tolerance: NonNegative
    given: Settings = field(default_factory=dict)
    where: Names | None = None
    corrected: Flag = False
    expect: Literal["holds", "fails"] = "holds"

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise unknown("test", self.test, TESTS)
        if self.test == "over" and self.tolerance >= 1:
            raise InputError(f"tolerance={self.tolerance:g} would pass any lower bound; it must be below 1")
        try:
            inspect.signature(TESTS[self.test]).bind(None, 0, 0, **self.given)
        except TypeError as error:
            raise InputError(f"test={self.test} cannot be given {self.given}: {error}") from error

    def on(self, rows: pd.DataFrame, false_alarm: float) -> Finding:
        kept = View.of({"view.where": self.where}).rows(rows)
        return TESTS[self.test](kept, self.tolerance, false_alarm, **self.given)


@dataclass(frozen=True)
class Panel:
    """What is computed from a part's cells, and the thresholds that are drawn on it."""

    kind: Literal["error", "subsets", "exponents", "simplex", "agreement", "timing"] = "error"
    thresholds: Names = ()
    joins: Text | None = None  # another part, in whose panel its error rates are drawn


@dataclass(frozen=True)
class Claim:
    title: Text
    statement: Text
    reading: Text
    verdict: Literal[
        "holds", "holds as corrected", "fails as printed", "fails as printed, holds as corrected"
    ]
    checks: list[Check]
    panels: dict[str, Panel] = field(default_factory=dict)
    false_alarm: OpenFraction = 1e-6  # the chance that sampling alone upsets a check
    quick: Settings = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings) -> Claim:
        block, parts = settings.get("claim"), [name for name in parts_of(settings) if name]
        if not isinstance(block, Mapping) or not block.get("checks") or not parts:
            raise InputError(
                "a figure needs a study with `parts` and a `claim` with `checks`; copy one of salexp's"
            )
        checks = [_record(Check, entry, "claim.checks") for entry in block["checks"]]
        panels = {
            name: _record(Panel, entry, "claim.panels") for name, entry in block.get("panels", {}).items()
        }
        hosts = [panel.joins for panel in panels.values() if panel.joins]
        for name in [*panels, *hosts, *(check.part for check in checks)]:
            if name not in parts:
                raise unknown("part", name, parts)
        panels = {name: panels.get(name, Panel()) for name in parts}
        for name, panel in panels.items():
            host = panels[panel.joins or name]
            if panel.joins and (host.joins or {panel.kind, host.kind} != {"error"}):
                raise InputError(f"{name} can join only a part that joins none; both need error rates")
        return _record(cls, {**block, "checks": checks, "panels": panels}, "claim")

    def verdict_of(self, findings: list[Finding]) -> str:
        """The verdict that the findings support, whatever the stated one."""
        found = {
            (check.corrected, finding.outcome) for check, finding in zip(self.checks, findings, strict=True)
        }
        if found & {(True, "fails"), (True, "vacuous"), (False, "vacuous")}:
            return "not confirmed"
        verdicts = {(False, "fails"): "fails as printed", (True, "holds"): "holds as corrected"}
        return ", ".join(verdict for outcome, verdict in verdicts.items() if outcome in found) or "holds"


def quickened(settings: Settings) -> Settings:
    """The study with `claim.quick` laid over the parts that it names."""
    quick, parts = Claim.of(settings).quick, settings["parts"]
    for name in quick.keys() - parts.keys():
        raise unknown("part in claim.quick:", name, parts)
    smaller = {name: overridden(flatten(part), flatten(quick.get(name, {}))) for name, part in parts.items()}
    return settings | {"parts": smaller}


def _record(kind: Any, entry: Any, key: str) -> Any:
    if not isinstance(entry, Mapping):
        raise InputError(f"{key} holds {entry!r} where it needs lines of `key: value`")
    types = get_type_hints(kind, include_extras=True)
    for name in entry.keys() - types.keys():
        raise unknown(f"key in {key}:", name, types)
    try:
        inspect.signature(kind).bind(**entry)
    except TypeError as error:
        raise InputError(f"{key} is {error}") from error
    return kind(**{name: convert(f"{key}.{name}", value, types[name]) for name, value in entry.items()})
