"""The tests that a claim can ask for. Each takes rows, a tolerance and the chance of a false alarm."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
lazy import pandas as pd

from salexp._util.numerics import log
from salexp.errors import unknown
from salexp.estimators.registry import METHODS
from salexp.plots.frames import log10_of, numbers
from salexp.plots.marks import is_approximate


class Finding(NamedTuple):
    """A test with nothing to decide is `vacuous`, which no claim can expect."""

    outcome: Literal["holds", "fails", "vacuous"]
    numbers: str


def under(rows: pd.DataFrame, tolerance: float, false_alarm: float, *, bound: str | float) -> Finding:
    """No error rate is above (1 + tolerance) times the bound, which must be below 1 somewhere."""
    limit, (low, _) = _log10_values(rows, bound), _intervals(rows, false_alarm)
    return _against(rows, limit, (limit < 0) & ~np.isnan(low), low, limit + math.log10(1 + tolerance))


def over(rows: pd.DataFrame, tolerance: float, false_alarm: float, *, bound: str | float) -> Finding:
    """No error rate is below (1 − tolerance) times the bound, which must be above 0 somewhere."""
    limit, (_, high) = _log10_values(rows, bound), _intervals(rows, false_alarm)
    return _against(
        rows, limit, np.isfinite(limit) & ~np.isnan(high), limit, high - math.log10(1 - tolerance)
    )


def falls(
    rows: pd.DataFrame, tolerance: float, false_alarm: float, *, along: str = "n", each: str = "decoder"
) -> Finding:
    """Every curve ends surely below its start and below `tolerance`, and at no step surely rises."""
    held, texts = True, []
    for name, curve in _curves(rows, each, along):
        low, high = _intervals(curve, false_alarm * len(curve) / len(rows))
        held &= bool(high[-1] < low[0] and 10 ** high[-1] < tolerance and not (low[1:] > high[:-1]).any())
        ends = (f"{_rate(curve, i)} at {along} = {curve[along].iloc[i]:g}" for i in (0, -1))
        texts.append(f"{name}: {' to '.join(ends)}")
    return _finding(held, texts)


def tends_to_exponent(rows: pd.DataFrame, tolerance: float, false_alarm: float) -> Finding:
    """Each decoder's −(1/n)·ln p ends nearer to its exponent than it starts, and within `tolerance` of it."""
    held, texts = True, []
    for name, curve in _curves(rows, "decoder", "n"):
        exponent, n = numbers(curve, "exponent"), numbers(curve, "n")
        slope = -log10_of(curve, "p_error") * math.log(10) / n
        gap = np.abs(slope / exponent - 1)
        held &= bool(gap[-1] <= tolerance and gap[-1] < gap[0])
        texts.append(f"{name}: {slope[-1]:.4g} at n = {n[-1]:g}, C = {exponent[-1]:.4g}")
    return _finding(held, texts)


def steepens(rows: pd.DataFrame, tolerance: float, false_alarm: float, *, about: str, below: str) -> Finding:
    """The fall from 0.9 to 0.1 narrows in θ as d grows; the last lies `about` one θ and `below` another."""
    crossings = np.array(
        [
            np.interp([-0.9, -0.5, -0.1], -numbers(curve, "p_error"), numbers(curve, "theta"), np.nan, np.nan)
            for _, curve in _curves(rows[rows["p_error"].notna()], "d", "theta")
        ]
    )
    widths, (_, middle, end) = crossings[:, 2] - crossings[:, 0], crossings[-1]
    centre, limit = (_values(rows, column).min() for column in (about, below))
    held = (np.diff(widths) < 0).all() and abs(middle / centre - 1) <= tolerance and end < limit
    texts = [
        f"widths {', '.join(f'{width:.2f}' for width in widths)}",
        f"½ at θ = {middle:.2f}, against {centre:.2f} and {limit:.2f}",
    ]
    return _finding(bool(held), texts) if len(widths) > 1 else Finding("vacuous", "one d only")


def turns(rows: pd.DataFrame, tolerance: float, false_alarm: float, *, at: str) -> Finding:
    """Further than `tolerance` from n = `at`, relatively, no rate is surely on the wrong side of ½."""
    low, high = _intervals(rows, false_alarm)
    lead, half = numbers(rows, "n") / _values(rows, at) - 1, math.log10(0.5)
    short, past = (lead < -tolerance) & ~np.isnan(high), (lead > tolerance) & ~np.isnan(low)
    counts = f"{short.sum()} cells short of it and {past.sum()} past it"
    if not (short.any() and past.any()):
        return Finding("vacuous", counts)
    wrong = int((short & (high < half)).sum() + (past & (low > half)).sum())
    return _finding(not wrong, [f"{counts}, {wrong} on the wrong side of ½"])


def agrees(rows: pd.DataFrame, tolerance: float, false_alarm: float) -> Finding:
    """No other method's rate is surely further than `tolerance`, relatively, from an approximation of it."""
    point, approximate = ["d", "k", "n", "decoder"], is_approximate(rows)
    guesses = rows.loc[approximate, [*point, "p_error"]].rename(columns={"p_error": "approximation"})
    pairs = rows[~approximate & ~np.isnan(numbers(rows, "p_error"))].merge(guesses, on=point)
    if pairs.empty:
        return Finding("vacuous", "no point has both an approximation and another rate")
    (low, high), guess = _intervals(pairs, false_alarm), numbers(pairs, "approximation")
    wrong = int(((guess < (1 - tolerance) * 10**low) | (guess > (1 + tolerance) * 10**high)).sum())
    return _finding(not wrong, [f"{len(pairs)} points, {wrong} further apart"])


def needs_at_most(
    rows: pd.DataFrame,
    tolerance: float,
    false_alarm: float,
    *,
    decoder: str,
    times: float,
    of: str,
    error: float,
) -> Finding:
    """To reach `error`, a decoder needs at most `times` + `tolerance` as many rows as the decoder `of`."""
    curves = dict(_curves(rows, "decoder", "n"))
    own, other = (
        _last_crossing(curves[name], error) if name in curves else math.nan for name in (decoder, of)
    )
    if not math.isfinite(other) or math.isnan(own):
        return Finding("vacuous", f"the error does not fall through {error:g} for both {decoder} and {of}")
    ratio = own / other
    return _finding(ratio <= times + tolerance, [f"n = {own:.0f} against {other:.0f}, or {ratio:.2f} times"])


def grows_at_most(
    rows: pd.DataFrame, tolerance: float, false_alarm: float, *, decoder: str, along: str, power: float
) -> Finding:
    """From end to end, a decoder's time grows no faster than `along` to the `power` + `tolerance`."""
    curve = dict(_curves(rows, "decoder", along)).get(decoder)
    if curve is None or curve[along].nunique() < 2:
        return Finding("vacuous", f"{decoder} is not timed at two values of {along}")
    sizes, seconds = numbers(curve, along), _values(curve, "seconds")
    held = seconds[-1] / seconds[0] <= (sizes[-1] / sizes[0]) ** (power + tolerance)
    # Times differ from run to run, so the page gives none.
    return _finding(held, [f"from {along} = {sizes[0]:g} to {sizes[-1]:g}"])


def equal(
    rows: pd.DataFrame, tolerance: float, false_alarm: float, *, value: str, to: str | float
) -> Finding:
    """A computed column is within `tolerance` of another, or of a number."""
    gap = np.abs(_values(rows, value) - _values(rows, to)).max()
    # Digits of rounding error would differ from machine to machine.
    return _finding(gap <= tolerance, [f"{len(rows)} values, at most {max(gap, 1e-12):.1g} away"])


def less(
    rows: pd.DataFrame, tolerance: float, false_alarm: float, *, value: str, than: str | float
) -> Finding:
    """A computed column is below another, or a number, by more than `tolerance`."""
    values, limits = _values(rows, value), _values(rows, than)
    i = (values - limits).argmax()
    held = values[i] < limits[i] - tolerance
    return _finding(held, [f"the closest of {len(rows)} is {values[i]:.4g} against {limits[i]:.4g}"])


def _last_crossing(curve: pd.DataFrame, error: float) -> float:
    """The n from which the rate stays under `error`, interpolated; ∞ if it ends above, NaN if it never is."""
    n, rates = numbers(curve, "n"), numbers(curve, "p_error")
    above = np.flatnonzero(rates > error)
    if not len(above):
        return math.nan
    ends = [above[-1] + 1, above[-1]]
    return float(np.interp(error, rates[ends], n[ends])) if ends[0] < len(n) else math.inf


def _intervals(rows: pd.DataFrame, false_alarm: float) -> tuple[np.ndarray, np.ndarray]:
    """log10 of intervals that all cover at once, but for `false_alarm`. An exact row's has no width."""
    tail = false_alarm / (2 * len(rows))
    logs = [METHODS[row["method"]].log_interval(row, tail) for row in rows.to_dict("records")]
    low, high = np.array(logs).T / math.log(10)
    return low, high


def _against(
    rows: pd.DataFrame, limit: np.ndarray, bites: np.ndarray, smaller: np.ndarray, larger: np.ndarray
) -> Finding:
    if not bites.any():
        return Finding("vacuous", f"the bound says nothing in any of {len(rows)} cells")
    with np.errstate(invalid="ignore"):
        excess = np.where(bites, np.nan_to_num(smaller - larger, nan=-np.inf), -np.inf)
    i, broken = int(np.flatnonzero(bites)[excess[bites].argmax()]), int((excess > 0).sum())
    place = f"{'worst' if broken else 'closest'} at n = {rows['n'].iloc[i]}"
    count = f"bites in {bites.sum()} of {len(rows)} cells, broken in {broken}"
    return _finding(not broken, [count, f"{place}: error {_rate(rows, i)}, bound {_power(limit[i])}"])


def _curves(rows: pd.DataFrame, each: str, along: str) -> list[tuple[str, pd.DataFrame]]:
    groups = rows.sort_values(_known(rows, along)).groupby(_known(rows, each))
    return [(str(name), curve) for name, curve in groups]


def _known(rows: pd.DataFrame, column: str) -> str:
    if column not in rows:
        raise unknown("column in a check:", column, rows.columns)
    return column


def _values(rows: pd.DataFrame, given: str | float) -> np.ndarray:
    return numbers(rows, _known(rows, given)) if isinstance(given, str) else np.full(len(rows), given)


def _log10_values(rows: pd.DataFrame, given: str | float) -> np.ndarray:
    if isinstance(given, str):
        return log10_of(rows, _known(rows, given))
    return log(_values(rows, given)) / math.log(10)


def _finding(held: bool, texts: list[str]) -> Finding:
    return Finding("holds" if held else "fails", "; ".join(texts)) if texts else Finding("vacuous", "no rows")


def _rate(rows: pd.DataFrame, i: int) -> str:
    return _power(log10_of(rows, "p_error")[i])


def _power(log10: float) -> str:
    if -math.inf < log10 < -4:
        return f"{10 ** (log10 % 1):.2g}e{math.floor(log10)}"
    return f"{10**log10:.3g}"


TESTS: dict[str, Callable[..., Finding]] = {
    test.__name__: test  # type: ignore[attr-defined,misc]
    for test in (
        under,
        over,
        falls,
        tends_to_exponent,
        steepens,
        turns,
        agrees,
        needs_at_most,
        grows_at_most,
        equal,
        less,
    )
}
