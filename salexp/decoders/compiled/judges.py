"""Ranking sets within strata, each on the rows that are complete for it.

Where values are missing, every column has one more symbol, the last, for them. Sets are then scored on
different rows, and neither a score nor its rows times the score is a fair way to compare them. So a set's
merit is built up column by column: what the last adds is taken on the rows complete for the whole set, and
the merit of the others on the rows complete for them. The last is the one whose absence costs least.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.association import (
    EXCESS,
    RESULT_ROWS,
    VARIANCE,
    associate,
    association_scratch,
    charge,
    evidence,
    evidence_bound,
    tests_apart,
)
from salexp.decoders.compiled.missing import Chains, bound_built_up, chains_for
from salexp.decoders.compiled.scores import Score, bound, count_at, exact, x_log_x
from salexp.decoders.compiled.sieves import OPEN_SIEVE, Sieve, evidence_sieve, missing_sieve
from salexp.kernels.calling import Shared, address_of, call, contents, share
from salexp.kernels.compiling import inline, method, routine, spliced, step
from salexp.kernels.lanes import (
    ALL_LANES,
    LANES,
    SLICES_IN_ROW,
    highest_lane,
    lane_array,
    load,
    load_slice,
    lowest_lane,
    repeat_slice,
    store,
)
from salexp.kernels.packed import Packed, alphabet_of, slices_of

# The rows of `Margins.values` past the results: scratch, and then the merit of each part of a set.
_BUILT, _ADDED, _LEAD, _PARTS = range(RESULT_ROWS, RESULT_ROWS + 4)


class Margins(NamedTuple):
    """Scratch for the tables of parts of the sets in hand, with the columns as the bits of a mask."""

    has_missing: bool  # the last symbol of every column stands for a missing value
    builds_up: bool  # a merit is built up column by column
    shape: np.ndarray  # the number of strata, the number of columns, and their alphabets
    table: np.ndarray  # [stratum, cell, class, lane]
    values: np.ndarray  # [row, lane]


def margins_for(k: int, cells: int, has_missing: bool, builds_up: bool) -> Margins:
    """For sets of up to k columns whose tables have up to that many cells, over all strata."""
    builds_up = builds_up and has_missing
    return Margins(
        has_missing=has_missing,
        builds_up=builds_up,
        shape=np.zeros(k + 2, np.int64),
        table=lane_array(2 * cells),
        values=lane_array(_PARTS + (2**k if builds_up else 0), np.float64),
    )


class Significance(NamedTuple):
    """Ranks a set by -ln of the p-value of its association with the class."""

    margins: Margins
    first_stratum: np.ndarray  # of each group of strata that share an effect, and one past the end
    apart: bool  # each stratum is also tested apart
    widths: np.ndarray  # [block]: the symbols that a column is charged for at least; empty to charge none
    scratch: np.ndarray
    associate: int  # the address of that kernel
    evaluate: int = 0  # and of this one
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
        out: np.ndarray,
    ) -> None:
        _note_shape(self.margins, sample, cells, prefix, block)
        shared = share(self)
        for test in range(_tests(self)):
            call(self.evaluate, (shared, table, test, lanes))
            if len(self.widths):
                size = self.widths[block]
                for column in prefix:
                    size *= self.widths[sample.block_of[column]]
                charge(self.margins.values, test, (size - 1) * (self.margins.shape[0] if test else 1))
        store(out, 0, evidence_bound(self.margins.values, _tests(self)))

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
    first_stratum = np.zeros(most_strata + 2, np.int64)
    first_stratum[1] = given
    scratch = association_scratch(max(given, most_strata), len(margins.table) // LANES)
    judge = Significance(
        margins=margins,
        first_stratum=first_stratum,
        apart=tests_apart(given, rows),
        widths=np.array(widths, np.int64),
        scratch=scratch,
        associate=address_of(
            associate, margins.table, 0, 0, first_stratum, False, 0, ALL_LANES, scratch, margins.values
        ),
    )
    return judge._replace(evaluate=_address_to_evaluate(judge))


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
        out: np.ndarray,
    ) -> None:
        _note_shape(self.margins, sample, cells, prefix, block)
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
        for lane in _span_of(lanes):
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
    return judge._replace(evaluate=_address_to_evaluate(judge))


def _address_to_evaluate(judge: Significance | CompleteScore) -> int:
    return address_of(_evaluate, Shared(judge), judge.margins.table, 0, ALL_LANES)


@inline
def _span_of(lanes: np.uint64) -> range:
    return range(lowest_lane(lanes), highest_lane(lanes) + 1)


@method
def measure(judge: Significance | CompleteScore, cells: int, test: int, lanes: np.uint64) -> None:
    """Write the result for the table in `judge.margins`, which has that many cells in each stratum."""


@spliced
def _tests(judge: Significance) -> int:
    return 1 + judge.apart + (judge.first_stratum[1] < judge.margins.shape[0])


@spliced
def _note_shape(margins: Margins, sample: Packed, cells: int, prefix: np.ndarray, block: int) -> None:
    shape, size = margins.shape, alphabet_of(sample, block)
    shape[1], shape[2 + len(prefix)] = len(prefix) + 1, size
    for place in range(len(prefix)):
        shape[2 + place] = alphabet_of(sample, sample.block_of[prefix[place]])
        size *= shape[2 + place]
    shape[0] = cells // size


@routine
def _evaluate(
    shared: Shared[Significance | CompleteScore], table: np.ndarray, test: int, lanes: np.uint64
) -> None:
    """Write the result for the sets in those `lanes`, built up from those of their parts if need be."""
    judge = contents(shared)
    margins, values, excess = judge.margins, judge.margins.values, EXCESS + test
    whole = (1 << margins.shape[1]) - 1
    for subset in range(1 if margins.builds_up else whole, whole + 1):
        measure(judge, _margin(margins, table, subset, subset, lanes), test, lanes)
        if not margins.builds_up:
            return
        own, variance = load(values, excess), load(values, VARIANCE + test)
        store(values, _BUILT, own)
        store(values, _LEAD, -math.inf)
        for column in range(margins.shape[1]):
            part = subset & ~(1 << column)
            if 0 < part < subset:
                measure(judge, _margin(margins, table, part, subset, lanes), test, lanes)
                store(values, _ADDED, own - load(values, excess))
                _build_on(values, part, lanes)
        store(values, _PARTS + subset, load(values, _BUILT))
        store(values, excess, load(values, _BUILT))
        store(values, VARIANCE + test, variance)


@spliced
def _build_on(values: np.ndarray, part: int, lanes: np.uint64) -> None:
    """In the lanes where `part` is the best so far, a set's merit is the part's and what is added to it."""
    for lane in _span_of(lanes):
        before = values[(_PARTS + part) * LANES + lane]
        if before > values[_LEAD * LANES + lane] and values[_BUILT * LANES + lane] < math.inf:
            values[_LEAD * LANES + lane] = before
            values[_BUILT * LANES + lane] = before + values[_ADDED * LANES + lane]


@step
def _margin(margins: Margins, table: np.ndarray, kept: int, complete: int, lanes: np.uint64) -> int:
    """Sum `table` down to the columns `kept`, over the rows that have all of `complete`; return the cells."""
    strata, alphabets = margins.shape[0], margins.shape[2 : 2 + margins.shape[1]]
    cells = size = 1
    for column in range(len(alphabets)):
        size *= alphabets[column]
        if kept >> column & 1:
            cells *= alphabets[column] - margins.has_missing
    for row in range(2 * strata * cells):
        for part in slices_of(lanes):
            store(margins.table, row * SLICES_IN_ROW + part, repeat_slice(np.uint32(0)))
    for cell in range(size):
        rest, target, stride = np.uint32(cell), np.int64(0), 1
        for column in range(len(alphabets) - 1, -1, -1):
            alphabet = np.uint32(alphabets[column])
            rest, symbol = np.uint32(rest // alphabet), np.int64(rest % alphabet)
            if margins.has_missing and complete >> column & 1 and symbol == alphabets[column] - 1:
                break
            if kept >> column & 1:
                target += symbol * stride
                stride *= alphabets[column] - margins.has_missing
        else:
            for stratum in range(strata):
                # Single columns are counted as [symbol, stratum], and larger sets the other way round.
                source = cell * strata + stratum if len(alphabets) == 1 else stratum * size + cell
                for label in range(2):
                    for part in slices_of(lanes):
                        at = (2 * (stratum * cells + int(target)) + label) * SLICES_IN_ROW + part
                        count = load_slice(table, (2 * source + label) * SLICES_IN_ROW + part)
                        store(margins.table, at, load_slice(margins.table, at) + count)
    return cells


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
