"""A test of whether a table's cells tell the class, within strata, that holds for nearly empty cells.

Strata come in groups. Each group adds its Cochran-Mantel-Haenszel statistic, which for a single stratum is
Pearson's. Under shuffling within strata its mean is exactly its rank, however small the strata are, so
matched pairs need no special case. Its tail is too heavy where a cell expects few rows of one class. So each
cell's share is lowered to about its Poisson deviance, and such a cell counts as part of a degree of freedom.

All of it is in half chi-squares, which are nats: under no signal, a gamma law of scale 1.
"""

import math

import numpy as np

from salexp.kernels.compiling import inline, kernel, spliced
from salexp.kernels.lanes import (
    LANES,
    VECTOR,
    VECTORS_IN_ROW,
    Lanes,
    float_bits,
    greater,
    lane_array,
    lesser,
    load,
    load_vector,
    repeat,
    repeat_vector,
    store,
    to_double,
    to_float,
    to_single,
)
from salexp.kernels.packed import span_of

# Past this many cells their covariances are left out, which can only lose power.
MOST_COVARIED_CELLS = 64
# Up to this many strata, of this many rows on average, an effect may also differ between them.
MOST_STRATA_APART, FEWEST_ROWS_APART = 12, 10
MOST_TESTS = 3
# The rows of a result: these hold test 0, and the ones after them the other two.
EXCESS, VARIANCE, RESULT_ROWS = 0, MOST_TESTS, 2 * MOST_TESTS
# -ln of the tail at x, of a gamma law of one degree of freedom or more, is at most this line in x.
TAIL_SLOPE, TAIL_OFFSET = 1.01, 4.5
_TINY = 1e-60
_BITS_OF_ONE = 127 << 23
# The vectors of scratch: for each stratum of a group, then the residuals and their covariances.
_ROWS, _IN_P, _SPREAD, _SKEW, _PER_ROW, _PER_STRATUM = range(6)


def association_scratch(strata: int, cells: int) -> np.ndarray:
    """For groups of up to that many strata, and tables of up to that many cells."""
    covaried = min(cells, MOST_COVARIED_CELLS) if strata > 1 else 0
    vectors = _PER_STRATUM * strata + (covaried + 1) * (covaried + 2) // 2
    return lane_array(vectors // VECTORS_IN_ROW + 1, np.float64)


def tests_apart(given: int, rows: int) -> bool:
    """Whether `rows` in `given` strata are enough to test each stratum apart."""
    return 1 < given <= min(MOST_STRATA_APART, rows / FEWEST_ROWS_APART)


@kernel
def associate(
    table: np.ndarray,
    strata: int,
    cells: int,
    first_stratum: np.ndarray,
    apart: bool,
    test: int,
    lanes: np.uint64,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write to `out` the statistic of ``table[stratum, cell, class, lane]`` less its mean, and its variance.

    Only those `lanes` are sure to be written.

    Test 0 takes the groups that start at `first_stratum`. If `apart`, the next takes each stratum as a group.
    If there are several groups, the last takes them all as one: a common effect has few degrees of freedom.
    """
    for part in span_of(lanes, VECTOR):
        if not lanes >> np.uint64(part * VECTOR) & np.uint64(2**VECTOR - 1):
            continue
        excess = variance = repeat_vector(0.0)
        group = first = 0
        while first < strata:
            group += 1
            end = group_end(first_stratum, strata, apart, test, group)
            more, spread = _associate_group(table[part * VECTOR :], cells, first, end, scratch)
            excess, variance, first = excess + more, variance + spread, end
        store(out, (EXCESS + test) * VECTORS_IN_ROW + part, excess)
        store(out, (VARIANCE + test) * VECTORS_IN_ROW + part, variance)


@inline
def group_end(first_stratum: np.ndarray, strata: int, apart: bool, test: int, groups: int) -> int:
    """The strata in the first so many `groups` of a test."""
    return first_stratum[groups] if test == 0 else groups if test == 1 and apart else strata


@spliced
def _associate_group(
    table: np.ndarray, cells: int, first: int, end: int, scratch: np.ndarray
) -> tuple[Lanes, Lanes]:
    for stratum in range(first, end):
        _summarise(table, cells, stratum, scratch, (stratum - first) * _PER_STRATUM)
    matrix = (end - first) * _PER_STRATUM
    covaries = end - first > 1 and cells <= MOST_COVARIED_CELLS
    pearson = tempered = freedom = mean = variance = repeat_vector(0.0)
    for cell in range(cells):
        residual, binomial, spread, upward, downward = _cell_sums(table, cells, cell, first, end, scratch)
        if covaries:
            store(scratch, matrix + _triangle(cells, cell), residual)
            store(scratch, matrix + _triangle(cell, cell), spread)
        per_binomial = 1.0 / (binomial + _TINY)
        term, weight = residual * residual * per_binomial, spread * per_binomial
        pearson += term
        tempered += term * _tempering(residual, spread, upward, downward, end - first > 1)
        # Tempering takes at least this share off the mean of a cell whose count is nearly Poisson.
        skew = (upward + downward) * (upward + downward)
        lost = skew / (skew + 6.0 * spread * spread * spread + _TINY)
        freedom += weight
        mean += weight - weight * lost
        variance += weight - weight * lost * lost
    if covaries:
        _covariances(table, cells, first, end, scratch, matrix)
        statistic, rank = _eliminate(cells, scratch, matrix)
        scale = rank / (freedom + _TINY)
        tempered, mean, variance = statistic * tempered / (pearson + _TINY), mean * scale, variance * scale
    return (tempered - mean) * 0.5, variance * 0.5


@inline
def _count(table: np.ndarray, row: int) -> Lanes:
    """The first vector of a row."""
    return load_vector(table, row * VECTORS_IN_ROW)


@inline
def _rows_in(table: np.ndarray, cell: int) -> Lanes:
    return to_double(_count(table, 2 * cell) + _count(table, 2 * cell + 1))


@inline
def _triangle(row: int, column: int) -> int:
    """The place of an entry in a lower triangle, stored row by row."""
    return row * (row + 1) // 2 + column


@spliced
def _summarise(table: np.ndarray, cells: int, stratum: int, scratch: np.ndarray, row: int) -> None:
    """The factors that a stratum gives the mean, variance and skewness of its hypergeometric counts."""
    in_p = in_q = repeat_vector(np.uint32(0))
    for cell in range(stratum * cells, (stratum + 1) * cells):
        in_p += _count(table, 2 * cell)
        in_q += _count(table, 2 * cell + 1)
    a, b = to_double(in_p), to_double(in_q)
    rows = a + b
    per_row = 1.0 / greater(rows, 1.0)
    store(scratch, row + _ROWS, rows)
    store(scratch, row + _PER_ROW, per_row)
    store(scratch, row + _IN_P, a)
    store(scratch, row + _SPREAD, a * b * per_row / greater(rows - 1.0, 1.0))
    store(scratch, row + _SKEW, (b - a) * per_row / greater(rows - 2.0, 1.0))


@spliced
def _cell_sums(
    table: np.ndarray, cells: int, cell: int, first: int, end: int, scratch: np.ndarray
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """P's rows less those expected; their variance if binomial, and as it is; the third cumulant by sign."""
    residual = binomial = spread = upward = downward = repeat_vector(0.0)
    for stratum in range(first, end):
        row, place = (stratum - first) * _PER_STRATUM, stratum * cells + cell
        rows = _rows_in(table, place)
        others, if_binomial = (
            load_vector(scratch, row + _ROWS) - rows,
            rows * load_vector(scratch, row + _SPREAD),
        )
        variance = if_binomial * others * load_vector(scratch, row + _PER_ROW)
        cumulant = variance * (others - rows) * load_vector(scratch, row + _SKEW)
        # In whole numbers first, so that a stratum of one class leaves no rounding error.
        in_p = to_double(_count(table, 2 * place))
        excess = in_p * load_vector(scratch, row + _ROWS) - rows * load_vector(scratch, row + _IN_P)
        residual += excess * load_vector(scratch, row + _PER_ROW)
        binomial += if_binomial
        spread += variance
        upward += greater(cumulant, 0.0)
        downward += greater(0.0 - cumulant, 0.0)
    return residual, binomial, spread, upward, downward


@spliced
def _tempering(residual: Lanes, variance: Lanes, upward: Lanes, downward: Lanes, mixed: bool) -> Lanes:
    """A Poisson count's deviance over its chi-square, 2((1 + w) ln(1 + w) - w)/w², or a little less.

    w is the count's excess over its mean, in units of the mean. It is 0 on the side where the tail is light.
    """
    per_square = 1.0 / (variance * variance + _TINY)
    w = greater(residual * upward, 0.0 - residual * downward) * per_square
    if mixed:
        # Strata that are skewed the other way cancel the skewness, though not far out in the tail.
        against = greater(residual * downward, 0.0 - residual * upward) * per_square
        w = greater(w - against / (against + 1.0), 0.0)
    return (w * (7 / 15) + 1.0) / ((w * 0.1 + 0.8) * w + 1.0)  # its Padé approximant


@spliced
def _covariances(
    table: np.ndarray, cells: int, first: int, end: int, scratch: np.ndarray, matrix: int
) -> None:
    for cell in range(cells):
        for other in range(cell):
            store(scratch, matrix + _triangle(cell, other), repeat_vector(0.0))
    for stratum in range(first, end):
        row = (stratum - first) * _PER_STRATUM
        for cell in range(1, cells):
            factor = load_vector(scratch, row + _SPREAD) * load_vector(scratch, row + _PER_ROW)
            factor *= _rows_in(table, stratum * cells + cell)
            for other in range(cell):
                entry = matrix + _triangle(cell, other)
                store(
                    scratch,
                    entry,
                    load_vector(scratch, entry) - factor * _rows_in(table, stratum * cells + other),
                )


@spliced
def _eliminate(cells: int, scratch: np.ndarray, matrix: int) -> tuple[Lanes, Lanes]:
    """r'V⁻r and the rank of V, by Gaussian elimination. r is the row below V's triangle."""
    statistic = rank = repeat_vector(0.0)
    for cell in range(cells - 1):  # the residuals sum to 0, so the last tells nothing more
        pivot = load_vector(scratch, matrix + _triangle(cell, cell))
        inverse = pivot / (pivot * pivot + 1e-16)  # about 0 for a pivot that is only rounding error
        residual = load_vector(scratch, matrix + _triangle(cells, cell))
        statistic += residual * residual * inverse
        rank += pivot * inverse
        for row in range(cell + 1, cells + 1):
            factor = load_vector(scratch, matrix + _triangle(row, cell)) * inverse
            for column in range(cell + 1, min(row + 1, cells)):
                entry, above = matrix + _triangle(row, column), matrix + _triangle(column, cell)
                store(scratch, entry, load_vector(scratch, entry) - factor * load_vector(scratch, above))
    return statistic, rank


@inline
def charge(out: np.ndarray, test: int, degrees: int) -> None:
    """Take each lane's statistic as having at least that many degrees of freedom."""
    variance = load(out, VARIANCE + test)
    more = greater(degrees / 2 - variance, 0.0)
    store(out, EXCESS + test, load(out, EXCESS + test) - more)
    store(out, VARIANCE + test, variance + more)


@inline
def tail_bound(excess: Lanes, variance: Lanes) -> Lanes:
    """At least -ln of the tail, in float32. It grows with the excess, and falls with the variance.

    It is Chernoff's exponent, with a Padé approximant below ln(1 + t), and the logarithm of Mills's ratio.
    """
    above = lesser(greater(excess, 0.0), 1e13)
    t = above / greater(variance, 0.5)
    exponent = above * (t * (t + 3.0) / (t * (t + 6.0) + 6.0))
    # The bits of a float are up to 0.09 below its binary logarithm.
    log_ratio = to_float(float_bits(above * t + 3.0) - _BITS_OF_ONE) * (math.log(2) / 2**24)
    return exponent * 1.0001 + log_ratio + 1.31


@inline
def evidence_bound(out: np.ndarray, tests: int) -> Lanes:
    """At least the `evidence` of each lane."""
    most = repeat(np.float32(0))
    for test in range(tests):
        excess, variance = to_single(load(out, EXCESS + test)), to_single(load(out, VARIANCE + test))
        most = greater(most, tail_bound(excess, variance))
    return greater(most - math.log(tests), 0.0)


@kernel
def evidence(out: np.ndarray, tests: int, lane: int) -> float:
    """-ln of one lane's p-value, which is the least of its tests' times their number."""
    best = 0.0
    for test in range(tests):
        tail = _minus_log_tail(out[(EXCESS + test) * LANES + lane], out[(VARIANCE + test) * LANES + lane])
        best = max(best, tail - math.log(tests))
    return best


@spliced
def _minus_log_tail(excess: float, variance: float) -> float:
    """Of the gamma law with that variance, though never of less than one degree of freedom."""
    a, x = max(variance, 0.5), excess + variance
    if x < 1e-9:
        return 0.0
    log_density = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        while term > 1e-16 * total:
            a += 1
            term *= x / a
            total += term
        return -math.log1p(-total * math.exp(log_density))
    # Legendre's continued fraction for the upper tail, from its far end.
    fraction = 0.0
    for i in range(60 + int(4 * math.sqrt(a)), 0, -1):
        fraction = i * (a - i) / (x - a + 2 * i + 1 + fraction)
    return math.log(x - a + 1 + fraction) - log_density
