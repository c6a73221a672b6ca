"""The least n at which the error falls to a target.

Each n is tested with more and more trials until its error is clearly above or below the target, so trials
gather near the answer. The interval runs from the last n clearly above to the first clearly below.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from salexp._util.parameters import Count, OpenFraction, show
from salexp._util.progress import Progress
from salexp.bounds.assumptions import assumptions
from salexp.bounds.columns import necessary_n, sufficient_n, suggested_n
from salexp.errors import InputError, PluginError
from salexp.estimators import methods
from salexp.estimators.cell import Cell, Stop
from salexp.estimators.costs import MAX_ROWS
from salexp.estimators.tallies import TALLIES
from salexp.execution.engine import Engine
from salexp.execution.runner import Job
from salexp.planning.members import Member
from salexp.planning.points import Curve, controls
from salexp.planning.schema import AUTO, CELL_KEYS, JOBS, Key
from salexp.planning.settings import Settings, check_keys, read, values_of
from salexp.planning.sweep import Problems, Sweep, cell_at, decoder_of, point_at, with_decoder

GROUPS = ("family", "decoder", "backend")
OPTIONS = {
    "method": Key(Literal["auto", "plain", "exact", "importance"], AUTO),
    "max_n": Key(Count | Literal["auto"], AUTO),
    "stop.max_errors": Key(Count | Literal["auto"], AUTO),
    "stop.max_trials": Key(Count | Literal["auto"], AUTO),
    "jobs": JOBS,
}
KEYS = {
    "target": Key(OpenFraction, 0.05),
    **{key: CELL_KEYS[key] for key in ("d", "k", "ratio", "seed")},
    **OPTIONS,
}

ABOVE, UNSURE, BELOW = 1, 0, -1
# Each n is looked at several times, so a look must be surer than the 95% that the interval claims.
TAIL = 0.004
FIRST_ERRORS, MOST_ERRORS, FEWEST_ERRORS = 10, 1600, 40
COMFORTABLE_SECONDS, LONGEST_SECONDS = 6, 150  # for one n near the answer, by the cost model
ROUNDING_ONLY = 1e24  # laws that need more rows than this differ by rounding error
WEIGHTED_BELOW = 2e-3
SAWTOOTH_FACTOR, SAWTOOTH_PATIENCE = 1.3, 6


def sample_sizes(settings: Settings, folders: tuple[Path, ...] = ()) -> list[dict[str, Any]]:
    """One answer for each combination of the swept keys."""
    check_keys(settings, KEYS, GROUPS)
    options, engine = read(settings, OPTIONS), Engine(settings)
    sweep = Sweep.of(with_decoder({k: v for k, v in settings.items() if k not in OPTIONS}, "mld"), folders)
    targets = values_of("target", settings.get("target", KEYS["target"].default), OpenFraction)
    problems, searches = Problems(), []
    with engine, Progress("searching") as progress:
        for curve, member, choice, target in product(
            sweep.curves(), sweep.decoders, sweep.choices(), targets
        ):
            try:
                searches.append(_Search(curve, member, choice, target, options, engine, progress))
            except InputError as error:
                problems.add(error, curve, None)
        problems.raise_any()
        return [search.answer() for search in searches]


@dataclass
class _Search:
    curve: Curve
    member: Member
    choice: Settings
    target: float
    options: Settings
    engine: Engine
    progress: Progress
    sides: dict[int, int] = field(default_factory=dict)
    rates: dict[int, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _, self.model, self.settings = point_at(self.curve, 1)
        self.decoder = decoder_of(self.member)
        if self.options["method"] in ("exact", "importance"):
            self._cell(1)

    def answer(self) -> dict[str, Any]:
        model, decoder, equal = self.model, self.decoder, self.choice["ratio"] == 1
        necessary = necessary_n(model, self.target)
        hopeless = necessary is None or necessary > ROUNDING_ONLY
        necessary = necessary if equal and not hopeless else None
        sufficient = sufficient_n(model, decoder.kind, self.target, decoder.smoothing) if equal else None
        found: dict[str, Any] = dict.fromkeys(("n", "n_low", "n_high", "note"))
        if hopeless:
            found["note"] = "no n will do: P and Q do not differ enough for any decoder to find S"
        else:
            try:
                found |= self._search(necessary or 1, sufficient)
            except PluginError:
                raise
            except InputError as error:
                found["note"] = f"not simulated: {error}"
        names = {key: value for key, value in self.settings.items() if key not in ("n", "regime")}
        names |= self.member.settings | {key: self.choice[key] for key in ("ratio", "seed")}
        used = sorted({rate["method"] for rate in self.rates.values()})
        effort = {
            "method": "+".join(used) or None,
            "trials": sum(r.get("trials", 0) for r in self.rates.values()),
        }
        return {
            **names,
            "target": self.target,
            **found,
            "n_necessary": necessary,
            "n_sufficient": sufficient,
            **effort,
        }

    def _search(self, necessary: int, sufficient: int | None) -> dict[str, Any]:
        guess = max(necessary, suggested_n(self.model, self.decoder.kind, self.target) or 100)
        most = self.options["max_n"]
        most = min(max(100 * guess, 10_000, 2 * (sufficient or 0)), MAX_ROWS) if most == AUTO else most
        n = min(guess, most)
        self.errors = self._affordable_errors(n)
        while self._side(n) != BELOW:
            if n >= most:
                rate = self.rates[n].get("p_error", math.nan)
                why = ", and more rows cannot help, as η ≤ 0" * (assumptions(self.model).A2 is False)
                return {"note": f"no n up to max_n={show(most)} will do: the error there is {rate:.3g}{why}"}
            n = min(math.ceil(n * (1.4 if len(self.sides) < 3 else 2)), most)
        # The error can rise before it falls, so the very first n may already do.
        if necessary == 1:
            self._side(1)
        self._narrow()
        if self.rates[self._high]["method"] == "exact":
            return self._scan_sawtooth()
        low = min(max(self._low + 1, necessary), self._high)
        return {"n": max(self._crossing(), low), "n_low": low, "n_high": self._high}

    @property
    def _high(self) -> int:
        return min(n for n, side in self.sides.items() if side == BELOW)

    @property
    def _low(self) -> int:
        """The last n clearly above the target, before the first that is not."""
        first = min(n for n, side in self.sides.items() if side != ABOVE)
        return max((n for n in self.sides if n < first), default=0)

    def _narrow(self) -> None:
        """Bisect, and once some n is too close to call, close in on it from both sides."""
        while True:
            low, high = self._low, self._high
            unsure = [n for n in self.sides if low < n < high]
            gaps = [(low, min(unsure)), (max(unsure), high)] if unsure else [(low, high)]
            # Less than this step in n moves the error by less than the trials can see.
            step = max(1, round(min(4 * self._resolution(low, high), min(unsure) / 8))) if unsure else 1
            gaps = [(start, end) for start, end in gaps if end - start > 1.5 * step]
            if not gaps:
                return
            start, end = gaps[0]
            if not unsure:
                self._side(max((start + end) // 2, end * 2 // 3 if not start else 0) or 1)
            else:
                self._side(end - step if start == low else start + step)

    def _line(self, low: int, high: int) -> tuple[float, float]:
        """The slope and intercept of ln(error/target) in n, from the rates between `low` and `high`."""
        points = {n: r for n, r in self.rates.items() if low <= n <= high and "log10_ci_low" in r}
        if len(points) < 2:
            return 0.0, 0.0
        logs = [r["log10_p_error"] * math.log(10) - math.log(self.target) for r in points.values()]
        widths = [r["log10_ci_high"] - r["log10_ci_low"] + 1e-6 for r in points.values()]
        slope, intercept = np.polyfit(list(points), logs, 1, w=np.reciprocal(widths))
        return float(slope), float(intercept)

    def _resolution(self, low: int, high: int) -> float:
        """The change in n that moves the error by one standard error."""
        slope = max(-self._line(low, high)[0], 1 / high)
        return math.sqrt((1 - self.target) / self.errors) / slope

    def _crossing(self) -> int:
        low, high = self._low, self._high
        slope, intercept = self._line(low, high)
        return min(max(math.ceil(-intercept / slope), low + 1), high) if slope < 0 else high

    def _scan_sawtooth(self) -> dict[str, Any]:
        """Exact errors can zigzag across the target: look for the first crossing, and for the last."""
        crossing = self._high
        for direction, usual in ((-1, ABOVE), (1, BELOW)):
            n, steady = crossing + direction, 0
            while n >= 1 and steady < SAWTOOTH_PATIENCE and self._method(n) == "exact":
                steady = steady + 1 if self._side(n) == usual else 0
                clear = abs(math.log(self.rates[n]["p_error"] / self.target + 1e-300)) > math.log(
                    SAWTOOTH_FACTOR
                )
                if steady > 1 and (clear or n > 1000):
                    break
                n += direction
        last_above = max((n for n, side in self.sides.items() if side == ABOVE), default=0)
        note = (
            f"the error rises above the target again as late as n={last_above}"
            if last_above > self._high
            else None
        )
        return {"n": self._high, "n_low": self._high, "n_high": max(self._high, last_above + 1), "note": note}

    def _method(self, n: int) -> str:
        sizes = (self.model, n, controls(n, self.choice["ratio"]), self.decoder)
        wanted = ["exact", "importance"][: 1 + (self.target < WEIGHTED_BELOW)]
        automatic = next((method for method in wanted if methods.applies(method, *sizes)), "plain")
        return automatic if self.options["method"] == AUTO else self.options["method"]

    def _cell(self, n: int) -> Cell:
        return cell_at(self.curve, n, self.member, self.choice | {"method": self._method(n)})

    def _affordable_errors(self, n: int) -> int:
        """How many errors to wait for at an n near the answer."""
        cell = self._cell(n)
        if self.options["stop.max_errors"] != AUTO:
            return self.options["stop.max_errors"]
        pace = methods.seconds_per_trial(cell.method, self.model, cell.n + cell.n_q, self.decoder)
        per_error = pace * {"plain": 1 / self.target, "importance": 50, "exact": 0}[cell.method]
        if per_error * FEWEST_ERRORS > LONGEST_SECONDS:
            hours = per_error * FEWEST_ERRORS * 5 / 3600
            raise InputError(
                f"it would take about {hours:.2g} core-hours; stop.max_errors={FEWEST_ERRORS} runs it anyway"
            )
        return int(min(max(COMFORTABLE_SECONDS / (per_error or 1e-9), FEWEST_ERRORS), MOST_ERRORS))

    def _side(self, n: int) -> int:
        if n in self.sides:
            return self.sides[n]
        cell, errors, most = self._cell(n), FIRST_ERRORS, self.options["stop.max_trials"]
        job = Job(cell, TALLIES[cell.method]())
        while True:
            errors = min(errors, self.errors)
            trials = math.ceil(errors / self.target) if cell.method == "plain" else cell.stop.max_trials
            stop = Stop(trials if most == AUTO else min(trials, most), errors, errors**-0.5)
            job.cell = replace(cell, stop=stop)
            self.engine.finish([job], self.progress)
            rate = self.rates[n] = job.tally.columns(self.model.k, TAIL) | {"method": cell.method}
            side = (rate.get("ci_low", 0) > self.target) - (rate.get("ci_high", 1) <= self.target)
            if side or errors == self.errors:
                self.sides[n] = side
                return side
            errors *= 3
