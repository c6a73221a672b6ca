"""`samplesize`: the n from which the error stays under a target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd

from salexp._util.cores import JOBS
from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Count, File, OpenFraction, show
from salexp._util.progress import Progress
from salexp.api.answers import checked_out, frame_of_answers, write_answers
from salexp.api.near_copies import why_hopeless, with_stand_ins
from salexp.bounds.assumptions import assumptions
from salexp.bounds.columns import necessary_n, sufficient_n, suggested_n
from salexp.composing.settings import from_python
from salexp.composing.verbs import Verb
from salexp.errors import InputError, PluginError, notices
from salexp.estimators.base import Columns, Method
from salexp.estimators.cell import Cell, Problem, Stop
from salexp.estimators.costs import MAX_ROWS
from salexp.estimators.crossing import RUNG, Crossing, CrossingSearch, Side, by_sampling_error, side_of
from salexp.estimators.registry import METHODS, applies, best_method, check_method
from salexp.execution.backends import BACKEND
from salexp.execution.engine import Engine
from salexp.execution.jobs import Job
from salexp.planning.curves import Curve
from salexp.planning.groups import Member
from salexp.planning.parts import cases_of
from salexp.planning.schema import CELL_KEYS, DECODER, FAMILY
from salexp.planning.sweep import BadPoints, Sweep, cell_at, decoder_of
from salexp.planning.values import values_of

TABLE = "samplesize.csv"
TARGET = Key(OpenFraction, 0.05)
SEARCH_KEYS = {
    "method": Key(Literal[(AUTO, *METHODS)], AUTO),
    **dict.fromkeys(("max_n", "stop.max_errors", "stop.max_trials"), Key(Count | Literal["auto"], AUTO)),
    "jobs": JOBS,
}
_SWEEPING = {"target": TARGET, **{key: CELL_KEYS[key] for key in ("d", "k", "ratio", "seed")}}
VERB = Verb(
    keys={**_SWEEPING, **SEARCH_KEYS, "out": Key(File, Path("results/samplesize"))},
    groups=(FAMILY, DECODER, BACKEND),
    sweeping=tuple(_SWEEPING),
    default_decoder=lambda _: "mld",
)

# Each n is looked at several times, so a look must be surer than the 95% that the interval claims.
LOOK_TAIL = 0.004
FIRST_ERRORS, FEWEST_ERRORS, MOST_ERRORS = 10, 40, 1600
COMFORTABLE_SECONDS, LONGEST_SECONDS = 6, 150  # for one n, by the cost model
LOOKS_NEAR_ANSWER, PATIENCE_SECONDS = 5, 60  # past which a search does without simulation if it can
BOUND_ERRORS = 100  # bounds lie far apart, so their crossings need not be sharper than so many errors give
ROUNDING_ONLY = 1e24  # laws that need more rows than this differ by rounding error


def samplesize(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> pd.DataFrame:
    """Find the n from which the error stays under a target, as `salexp samplesize` does.

    Parameters
    ----------
    settings : mapping, optional
        Keys, dotted or nested, such as ``{"family.delta": 0.3}``.
    **keys
        More keys. A list or a range sweeps.

        target : float, default 0.05
        family, d, k, ratio, seed, jobs, study
            As for `salexp.run`.
        decoder : str or dict, default "mld"
        method : {"auto", "plain", "exact", "importance", "conditional"}
        max_n : int or "auto"
            The largest answer to accept.
        out : path, optional
            A folder for samplesize.csv. By default none.

    Returns
    -------
    pandas.DataFrame
        One row an answer: `n`, its 95% interval from `n_low` to `n_high`, the bounds' `n_necessary` and
        `n_sufficient`, and a `note`, which says why if there is no n.

    Examples
    --------
    >>> import salexp
    >>> frame = salexp.samplesize(d=[10, 1e12], target=0.01)
    >>> bool(frame.n.between(frame.n_necessary, frame.n_sufficient).all())
    True
    """
    composed = from_python(VERB, settings, keys)
    return frame_of_answers(answers_for(composed.settings, composed.folders))


def answers_for(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Columns]:
    """One answer for each combination of the swept keys, which is also written if the settings give `out`."""
    options, engine, out = read(settings, SEARCH_KEYS), Engine(settings), checked_out(settings)
    bad_points, questions = BadPoints(), []
    with engine, Progress("searching") as progress:
        shared: Settings = {"options": options, "engine": engine, "progress": progress}
        for case in cases_of({key: value for key, value in settings.items() if key not in SEARCH_KEYS}):
            sweep = Sweep.of(VERB.with_decoder(case), folders)
            targets = values_of("target", case.get("target", TARGET.default), TARGET.annotation)
            for curve, member, choice, target in product(
                sweep.curves(), sweep.decoders, sweep.choices(), targets
            ):
                with bad_points.noted(curve):
                    questions.append(
                        _Question(curve=curve, member=member, choice=choice, target=target, **shared)
                    )
        bad_points.raise_any()
        answers = [question.full_answer() for question in questions]
    if out:
        write_answers(answers, out / TABLE)
    return answers


@dataclass(kw_only=True)
class _Question:
    """One model, decoder and target."""

    curve: Curve
    member: Member
    choice: Settings
    target: float
    options: Settings
    engine: Engine
    progress: Progress

    def __post_init__(self) -> None:
        self.model = self.curve.at(1).model
        self.decoder = decoder_of(self.member)
        self.ratio = self.choice["ratio"]
        self.rates: dict[int, Columns] = {}
        self.is_hurried = False
        if self._method(1).lacks(self._problem(1)):
            check_method(self._method(1), self._problem(1))

    def full_answer(self) -> Columns:
        return with_stand_ins(self.answer(), self.curve, lambda curve: replace(self, curve=curve).answer())

    def answer(self) -> Columns:
        necessary = necessary_n(self.model, self.target)
        found: Columns = dict.fromkeys([*Crossing._fields, "n_dip", "n_checked", "note", "method"])
        if necessary is None or necessary > ROUNDING_ONLY:
            found["note"] = "no n will do: P and Q do not differ enough for any decoder to find S"
            necessary = None
        elif reason := why_hopeless(self.model):
            found["note"] = reason
        else:
            try:
                # The bound is for equal classes, and so speaks of the larger one.
                found |= self._search(least=max(1, math.floor(necessary / max(1, self.ratio))))
            except PluginError:
                raise
            except InputError as error:
                found["note"] = f"not simulated: {error}"
        names = {key: value for key, value in self.curve.at(1).settings.items() if key not in ("n", "regime")}
        names |= self.member.settings | {"ratio": self.ratio, "seed": self.choice["seed"]}
        return {
            **names,
            "target": self.target,
            **found,
            "n_necessary": necessary if self.ratio == 1 else None,
            "n_sufficient": self._sufficient if self.ratio == 1 else None,
            "trials": sum(rate.get("trials", 0) for rate in self.rates.values()),
        }

    @cached_property
    def _sufficient(self) -> int | None:
        return sufficient_n(self.model, self.decoder, self.target)

    def _search(self, least: int) -> Columns:
        guess = max(least, suggested_n(self.model, self.decoder, self.target) or 100)
        most = self.options["max_n"]
        if most == AUTO:
            most = min(max(100 * guess, 10_000, 2 * (self._sufficient or 0)), MAX_ROWS)
        none_will_do = f"no n up to max_n={show(most)} will do"
        if least > most:
            return {"note": f"{none_will_do}: every decoder needs at least n={show(least)}"}
        self.is_hurried = self._search_seconds(min(guess, most)) > PATIENCE_SECONDS
        guess = self._affordable_start(least, min(guess, most)) or guess
        self._check_cost(min(guess, most))
        horizon = self._horizon(guess)
        search = CrossingSearch(
            target=self.target,
            errors=self._affordable_errors,
            measure=lambda n: by_sampling_error(self._rate(n), LOOK_TAIL),
            is_exact=lambda n: self._method(n).is_exact,
            can_check=lambda n: self._can_check(n, guess),
        )
        crossing = search.find(least=least, guess=guess, most=most, horizon=horizon)
        last, dip = max(search.rates), search.dip
        notes = [self._dip_note(dip)] if dip else []
        if crossing and self._method(crossing.n).is_approximate(self._problem(crossing.n)):
            crossing = self._between_bounds(search, crossing, least, most)
        notes += self._method_notes(crossing.n if crossing else last)
        blind = [n for n in search.unresolved if not crossing or crossing.n_low <= n <= crossing.n]
        if blind:
            notes.insert(
                0,
                f"the error is unresolved at n={blind[0]}, so {'a smaller' if crossing else 'some'} n may do",
            )
        if crossing is None and blind:
            found: Columns = {"method": self._methods_used(1, last)}
        elif crossing is None:
            hopeless = ", and more rows cannot help, as η ≤ 0" if assumptions(self.model).A2 is False else ""
            error = self.rates[last].get("p_error", math.nan)
            notes.insert(0, f"{none_will_do}: the error at n={last} is {error:.3g}{hopeless}")
            found = {"method": self._methods_used(1, last)}
        else:
            if math.ceil(last * RUNG) < horizon:
                notes.append(
                    f"past n={last} the error was not checked, and no bound keeps it under the target"
                )
            found = {
                **crossing._asdict(),
                "method": self._methods_used(crossing.n_low - 1, crossing.n_high or last),
            }
        return found | {"n_dip": dip, "n_checked": last, "note": "; ".join(notes) or None}

    def _affordable_start(self, least: int, guess: int) -> int | None:
        """A smaller n at which the error is exact, if the guess is too costly to try."""
        if 0 < self._search_seconds(guess) <= PATIENCE_SECONDS:
            return None
        n = guess
        while (n := math.floor(n / RUNG)) >= least:
            if self._method(n).is_exact and applies(self._method(n), self._problem(n)):
                return n
        return None

    def _between_bounds(self, search: CrossingSearch, found: Crossing, least: int, most: int) -> Crossing:
        """The crossing of an approximate rate, between those of its lower and its upper bound."""
        rates = {n: self.rates[n] for n in search.rates}
        search = replace(search, measure=self._rate, rates=rates, errors=lambda n: BOUND_ERRORS)
        bounded = search.find(least=least, guess=max(rates), most=most, horizon=0)
        if bounded is None:
            return found._replace(n_low=least, n_high=None)
        return found._replace(n_low=min(bounded.n_low, found.n), n_high=max(bounded.n_high or 0, found.n))

    def _method_notes(self, n: int) -> list[str]:
        method, notes = self._method(n), []
        if self.options["method"] == AUTO and method.takes_any_d and not method.is_exact:
            notes.append(f"simulation would take over a minute, so this is by method={method.name}")
        if method.is_approximate(self._problem(n)):
            notes.append("n rests on an approximate error, and n_low and n_high on true bounds on it")
        return notes

    def _horizon(self, guess: int) -> float:
        """The n past which the error will not climb: by the upper bound, or as rare cells have filled."""
        if self._sufficient:
            return self._sufficient / min(1, self.ratio)
        rarest = float(self.model.noise[self.model.noise > 0].min()) ** min(self.model.k, 2)
        return max(10 * guess, 30 / max(rarest, 1e-300)) / min(1, self.ratio)

    def _dip_note(self, dip: int) -> str:
        peak = max((n for n in self.rates if n > dip), key=lambda n: self.rates[n].get("p_error", 0))
        return (
            f"the error dips under the target earlier, at n={dip}, "
            f"but climbs again to {self.rates[peak]['p_error']:.3g} at n={peak}"
        )

    def _methods_used(self, first: int, last: int) -> str:
        return "+".join(sorted({self._method(n).name for n in self.rates if first <= n <= last}))

    def _problem(self, n: int) -> Problem:
        return self.curve.at(n).problem(self.decoder, self.ratio)

    def _method(self, n: int) -> Method:
        given = self.options["method"]
        return (
            best_method(self._problem(n), self.target, self.is_hurried) if given == AUTO else METHODS[given]
        )

    def _cell(self, n: int) -> Cell:
        return cell_at(self.curve, n, self.member, self.choice | {"method": self._method(n).name})

    def _seconds(self, n: int, errors: int) -> float:
        """The time in which the rate at n, if it is near the target, gets as sure as by that many errors."""
        method = self._method(n)
        trials = max(1, errors * method.trials_per_error(self.target))
        return trials * method.seconds_per_trial(self._problem(n))

    def _search_seconds(self, n: int) -> float:
        """The time for a whole search whose answer is near n, at its least precise; none if it cannot run."""
        can_run = applies(self._method(n), self._problem(n))
        return LOOKS_NEAR_ANSWER * self._seconds(n, FEWEST_ERRORS) if can_run else 0

    def _can_check(self, n: int, guess: int) -> bool:
        """A check may cost what an n near the answer does, or more if a bound will end the checks."""
        near = self._seconds(guess, self._affordable_errors(guess))
        allowed = max(near, COMFORTABLE_SECONDS if self._sufficient else 1)
        return applies(self._method(n), self._problem(n)) and self._seconds(n, FIRST_ERRORS) <= allowed

    def _check_cost(self, n: int) -> None:
        check_method(self._method(n), self._problem(n))
        seconds = self._seconds(n, FEWEST_ERRORS)
        if seconds <= LONGEST_SECONDS:
            return
        cost = f"it would take about {seconds * LOOKS_NEAR_ANSWER / 3600:.2g} core-hours"
        if self.options["stop.max_errors"] == AUTO:
            raise InputError(f"{cost}; stop.max_errors={FEWEST_ERRORS} runs it anyway")
        notices.warning(
            f"searching as stop.max_errors was given, though at {FEWEST_ERRORS} errors an n {cost}"
        )

    def _affordable_errors(self, n: int) -> int:
        """How many errors to wait for, if the rate at n is too close to call."""
        if self.options["stop.max_errors"] != AUTO:
            return self.options["stop.max_errors"]
        affordable = FEWEST_ERRORS * COMFORTABLE_SECONDS / self._seconds(n, FEWEST_ERRORS)
        return int(min(max(affordable, FEWEST_ERRORS), MOST_ERRORS))

    def _rate(self, n: int) -> Columns:
        if n not in self.rates:
            self.rates[n] = self._measure(n)
        return self.rates[n]

    def _measure(self, n: int) -> Columns:
        """Triple the trials until the rate is clearly on one side, so that they gather near the answer."""
        cell, most_errors = self._cell(n), self._affordable_errors(n)
        errors = min(FIRST_ERRORS, most_errors)
        job = Job(cell=cell, tally=cell.method.tally())
        while True:
            # A method that stops by counting errors would otherwise wait long at an n with hardly any.
            trials = math.ceil(errors / self.target) if cell.stop.max_errors else cell.stop.max_trials
            if self.options["stop.max_trials"] != AUTO:
                trials = min(trials, self.options["stop.max_trials"])
            job.cell = replace(
                cell, stop=Stop(max_trials=trials, max_errors=errors, relative_error=errors**-0.5)
            )
            self.engine.finish([job], self.progress)
            rate = job.tally.columns(self.model.k, LOOK_TAIL)
            side = side_of(by_sampling_error(rate, LOOK_TAIL), self.target)
            if side is not Side.UNSURE or errors == most_errors:
                return rate
            errors = min(3 * errors, most_errors)
