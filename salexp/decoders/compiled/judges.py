"""Ranking sets within strata, each on the rows that are complete for it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.association import (
    EXCESS,
    MOST_TESTS,
    associate,
    association_scratch,
    charge,
    evidence,
    evidence_bound,
    tail_bound,
    tests_apart,
)
from salexp.decoders.compiled.association_bounds import (
    TableSlice,
    bound_test,
    bounds_scratch,
    summarise_strata,
)
from salexp.decoders.compiled.margins import (
    Margins,
    address_to_evaluate,
    margin,
    note_shape,
    note_targets,
    subsets_needed,
)
from salexp.decoders.compiled.missing import Chains, bound_built_up, chains_for
from salexp.decoders.compiled.scores import Score, bound, count_at, exact, x_log_x
from salexp.decoders.compiled.sieves import OPEN_SIEVE, Sieve, evidence_sieve, missing_sieve
from salexp.kernels.calling import Shared, address_of, call, contents, share
from salexp.kernels.compiling import routine, spliced
from salexp.kernels.lanes import (
    ALL_LANES,
    LANES,
    SLICES_IN_ROW,
    Lanes,
    greater,
    lane_array,
    lesser,
    load,
    load_slice,
    repeat_slice,
    store,
)
from salexp.kernels.packed import Packed, slices_of, span_of

_SLICES_A_SUBSET = MOST_TESTS * SLICES_IN_ROW


class Significance(NamedTuple):
    """Ranks a set by -ln of the p-value of its association with the class."""

    margins: Margins
    first_stratum: np.ndarray  # of each group of strata that share an effect, and one past the end
    apart: bool  # each stratum is also tested apart
    widths: np.ndarray  # [block]: the symbols that a column is charged for at least; empty to charge none
    scratch: np.ndarray
    rough_scratch: np.ndarray
    added: np.ndarray  # [subset, test, lane]: at least what building on a part adds to a set's own excess
    associate: int  # the address of that kernel
    evaluate: int = 0  # and of this one
    bound_roughly: int = 0  # and of this one, for sets of two columns or more
    ceiling: float = math.inf

    def sieve(self, sample: Packed) -> Sieve:
        if len(sample.first_word) != 3 or self.margins.has_missing:
            return OPEN_SIEVE
        # A sample that was conditioned has lost some rows.
        existing = np.bitwise_count(sample.planes[: sample.first_word[2] * LANES : LANES])
        return evidence_sieve(*(int(own.sum()) for own in np.split(existing, [sample.first_word[1]])))

    def screen(
        self,
        sample: Packed,
        table: np.ndarray,
        cells: int,
        prefix: np.ndarray,
        block: int,
        lanes: np.uint64,
        bars: Lanes,
        out: np.ndarray,
    ) -> None:
        note_shape(self.margins, sample, cells, prefix, block)
        shared = share(self)
        store(out, 0, math.inf)
        if len(prefix):
            call(self.bound_roughly, (shared, table, lanes, out))
            lanes &= load(out, 0) >= bars
            if not lanes:
                return
        for test in range(_tests(self)):
            call(self.evaluate, (shared, table, test, lanes))
            if len(self.widths):
                size = self.widths[block]
                for column in prefix:
                    size *= self.widths[sample.block_of[column]]
                charge(self.margins.values, test, (size - 1) * (self.margins.shape[0] if test else 1))
        store(out, 0, lesser(evidence_bound(self.margins.values, _tests(self)), load(out, 0)))

    def merit(self, table: np.ndarray, cells: int, lane: int) -> float:
        return evidence(self.margins.values, _tests(self), lane)

    def measure(self, cells: int, test: int, lanes: np.uint64) -> None:
        own = self.margins
        call(
            self.associate,
            (
                own.table,
                own.shape[0],
                cells,
                self.first_stratum,
                self.apart,
                test,
                lanes,
                self.scratch,
                own.values,
            ),
        )


def significance_for(
    margins: Margins, given: int, rows: int, most_strata: int = 1, widths: Sequence[int] = ()
) -> Significance:
    """For a sample whose `rows` are in `given` strata, as one group; splitting may make `most_strata`."""
    k, first_stratum = len(margins.shape) - 2, np.zeros(most_strata + 2, np.int64)
    first_stratum[1] = given
    scratch = association_scratch(max(given, most_strata), len(margins.table) // LANES)
    judge = Significance(
        margins=margins,
        first_stratum=first_stratum,
        apart=tests_apart(given, rows),
        widths=np.array(widths, np.int64),
        scratch=scratch,
        rough_scratch=bounds_scratch(max(given, most_strata)),
        added=lane_array(MOST_TESTS << (k if margins.builds_up else 0), np.float32),
        associate=address_of(
            associate, margins.table, 0, 0, first_stratum, False, 0, ALL_LANES, scratch, margins.values
        ),
    )
    if k > 1:
        judge = judge._replace(
            bound_roughly=address_of(_bound_roughly, Shared(judge), margins.table, ALL_LANES, judge.added)
        )
    return judge._replace(evaluate=address_to_evaluate(judge))


@spliced
def _tests(judge: Significance) -> int:
    return 1 + judge.apart + (judge.first_stratum[1] < judge.margins.shape[0])


@routine
def _bound_roughly(
    shared: Shared[Significance], table: np.ndarray, lanes: np.uint64, out: np.ndarray
) -> None:
    """Write at least the evidence of those `lanes`.

    Building up takes away a part's excess on the rows of the larger set, which is at least minus its mean.
    """
    judge = contents(shared)
    margins, whole = judge.margins, (1 << judge.margins.shape[1]) - 1
    for subset in subsets_needed(margins):
        if subset == whole:
            source, (targets, cells) = table, note_targets(margins, whole, whole)
        else:
            source, cells = margins.table, margin(margins, table, subset, subset, lanes)
            targets = margins.targets[:cells]
            targets[:] = 0
        for part in slices_of(lanes):
            own = TableSlice(
                table=source, part=part, strata=margins.shape[0], targets=targets, scratch=judge.rough_scratch
            )
            summarise_strata(own)
            most = repeat_slice(np.float32(0))
            for test in range(_tests(judge)):
                statistic, least_mean, groups = bound_test(own, judge.first_stratum, judge.apart, test)
                excess, at = statistic - least_mean, test * SLICES_IN_ROW + part
                if margins.builds_up:
                    added = repeat_slice(np.float32(0))
                    for column in range(margins.shape[1]):
                        rest = subset & ~(1 << column)
                        if rest < subset:
                            added = greater(added, load_slice(judge.added, rest * _SLICES_A_SUBSET + at))
                    excess += added
                    store(judge.added, subset * _SLICES_A_SUBSET + at, excess + groups * (cells - 1) / 2)
                if subset == whole:
                    most = greater(most, tail_bound(excess, least_mean))
            store(out, part, greater(most - math.log(_tests(judge)), 0.0))


class CompleteScore(NamedTuple):
    """Ranks a set by a score, averaged over the strata by their rows."""

    margins: Margins
    score: Score  # for all the rows
    bounded: bool  # the score is the information, and merits are built up if any value is missing
    chains: Chains  # for that bound; for no columns if it is not needed
    bound_built_up: int  # the address of that routine, or 0
    evaluate: int = 0  # and of this one
    ceiling: float = math.inf

    def sieve(self, sample: Packed) -> Sieve:
        if self.bound_built_up:
            return missing_sieve(sample.n_p, sample.n_q) if len(self.chains.alphabets) == 2 else OPEN_SIEVE
        # Information only grows with finer cells, so that of the whole table bounds its mean over the strata.
        return self.score.sieve(sample) if self.bounded else OPEN_SIEVE

    def screen(
        self,
        sample: Packed,
        table: np.ndarray,
        cells: int,
        prefix: np.ndarray,
        block: int,
        lanes: np.uint64,
        bars: Lanes,
        out: np.ndarray,
    ) -> None:
        note_shape(self.margins, sample, cells, prefix, block)
        if self.bound_built_up:
            call(self.bound_built_up, (self.chains, self.score, table, self.margins.shape[2:], lanes, out))
        elif self.bounded:
            bound(self.score, table, cells, lanes, out)
        else:
            store(out, 0, math.inf)
            call(self.evaluate, (share(self), table, 0, lanes))

    def merit(self, table: np.ndarray, cells: int, lane: int) -> float:
        if self.bounded:
            call(self.evaluate, (share(self), table, 0, np.uint64(1) << np.uint64(lane)))
        return self.margins.values[EXCESS * LANES + lane]

    def measure(self, cells: int, test: int, lanes: np.uint64) -> None:
        for lane in span_of(lanes, 1):
            self.margins.values[EXCESS * LANES + lane] = _mean_score(self, cells, lane)


def complete_score_for(margins: Margins, score: Score, bounded: bool, largest: list[int]) -> CompleteScore:
    """For sets whose alphabets are at most the `largest`."""
    is_chained = bounded and margins.builds_up and len(largest) > 1
    chains, address = chains_for(largest if is_chained else []), 0
    if is_chained:
        bounds = lane_array(0, np.float32)
        address = address_of(bound_built_up, chains, score, margins.table, margins.shape, ALL_LANES, bounds)
    judge = CompleteScore(
        margins=margins, score=score, bounded=bounded, chains=chains, bound_built_up=address
    )
    return judge._replace(evaluate=address_to_evaluate(judge))


@spliced
def _mean_score(judge: CompleteScore, cells: int, lane: int) -> float:
    """Over the complete rows or, if merits are built up, with the others counting as 0."""
    score, total, complete = judge.score, 0.0, 0
    for stratum in range(judge.margins.shape[0]):
        table, n_p, n_q = judge.margins.table[2 * stratum * cells * LANES :], 0, 0
        for cell in range(cells):
            n_p += int(count_at(table, cell, 0, lane))
            n_q += int(count_at(table, cell, 1, lane))
        complete += n_p + n_q
        if n_p and n_q:
            entropy = (x_log_x(n_p + n_q) - x_log_x(n_p) - x_log_x(n_q)) / (n_p + n_q)
            own = Score(
                kind=score.kind,
                n_p=n_p,
                n_q=n_q,
                smoothing=score.smoothing,
                ceiling=entropy,
                curve=score.curve,
                weights=score.weights,
                finite_weights=score.finite_weights,
                slack=score.slack,
            )
            total += (n_p + n_q) * exact(own, table, cells, lane)
    return total / (score.n_p + score.n_q if judge.margins.builds_up else max(complete, 1))
