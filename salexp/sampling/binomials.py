"""Binomial draws in constant time, from Walker's alias tables.

With k = 1 and iid noise no decoder looks past each column's counts, so those are drawn in place of its rows.
The first split of a class always has the same number of rows, and one table. Later splits have any number;
they add one draw for each of its digits in base 64. Tables leave out tails of less than 1e-19.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.kernels.compiling import inline, kernel
from salexp.kernels.lanes import LANES, Lanes, store
from salexp.kernels.random import draw

DIGIT_BITS = 6
MOST_DRAWS = 4  # for one binomial, which allows 2**24 rows
LATER_SPLIT = -1
_BASE = 1 << DIGIT_BITS


class Binomials(NamedTuple):
    """For each law and split, tables for P's rows and for Q's, then for every value of every digit."""

    digits: int  # of the larger class's size, in base 64; 0 if there are no later splits
    tables: np.ndarray  # [table, (first slot, 64 - log2 of the slots, the count in the first slot)]
    slots: np.ndarray  # [slot, (the chance of keeping its own count times 2**64, the other count, its own)]


def binomials_for(chances: np.ndarray, n_p: int, n_q: int) -> Binomials:
    """Tables for ``chances[law, split]``."""
    most = max(n_p, n_q)
    digits = -(-most.bit_length() // DIGIT_BITS) if chances.shape[1] > 1 else 0
    by_digit = np.arange(_BASE) << DIGIT_BITS * np.arange(digits)[:, None]
    rows = np.zeros((*chances.shape, 2 + digits * _BASE), np.int64)
    rows[:, :1, :2] = n_p, n_q
    rows[:, 1:, 2:] = np.where(by_digit <= most, by_digit, 0).ravel()
    return _alias_tables(digits, rows.ravel(), np.repeat(chances, rows.shape[2]))


def _alias_tables(digits: int, rows: np.ndarray, chances: np.ndarray) -> Binomials:
    """A table for each Binomial(rows, chance), whose 2**bits slots cover all but its tails."""
    reach = 9.5 * np.sqrt(rows * chances * (1 - chances)) + 30
    bits = np.maximum(np.ceil(np.log2(np.minimum(rows + 1, 2 * reach + 2))), 1).astype(np.int64)
    low = np.maximum(np.minimum((rows * chances - reach).astype(np.int64), rows + 1 - (1 << bits)), 0)
    ends = np.cumsum(1 << bits)
    binomials = Binomials(
        digits=digits,
        tables=np.column_stack([ends - (1 << bits), 64 - bits, low]),
        slots=np.empty((ends[-1], 3), np.uint64),
    )
    _fill(binomials, rows, chances, np.empty(1 << bits.max()))
    return binomials


NO_BINOMIALS = Binomials(digits=0, tables=np.zeros((0, 3), np.int64), slots=np.zeros((0, 3), np.uint64))


@kernel
def _fill(binomials: Binomials, rows: np.ndarray, chances: np.ndarray, scratch: np.ndarray) -> None:
    """Fill the slots of every table, by Walker's alias method."""
    for table in range(len(rows)):
        first, shift, low = binomials.tables[table]
        masses, slots = scratch[: 1 << (64 - shift)], binomials.slots[first:]
        _binomial_masses(rows[table], chances[table], low, masses)
        for slot in range(len(masses)):
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = 0, low + slot, low + slot
        # A slot with too little is topped up from one with too much, which may then have too little itself.
        rich = 0
        for slot in range(len(masses)):
            poor = slot
            while poor <= slot and masses[poor] < 1:
                while rich < len(masses) and masses[rich] < 1:
                    rich += 1
                if rich == len(masses):
                    break
                slots[poor, 0], slots[poor, 1] = np.uint64(masses[poor] * 2.0**64), low + rich
                masses[rich] -= 1 - masses[poor]
                poor = rich


@inline
def _binomial_masses(rows: int, chance: float, low: int, masses: np.ndarray) -> None:
    """The chances of `low` and each count after it, scaled to a mean of 1."""
    mode = min(math.floor((rows + 1) * chance), rows) - low
    masses[mode] = total = 1.0
    for slot in range(mode + 1, len(masses)):
        count = low + slot
        masses[slot] = (
            0.0 if count > rows else masses[slot - 1] * (rows - count + 1) / count * chance / (1 - chance)
        )
        total += masses[slot]
    for slot in range(mode - 1, -1, -1):
        count = low + slot
        masses[slot] = masses[slot + 1] * (count + 1) / (rows - count) * (1 - chance) / chance
        total += masses[slot]
    for slot in range(len(masses)):
        masses[slot] *= len(masses) / total


@inline
def draw_binomials(
    binomials: Binomials,
    coin: int,
    label: int,
    keys: Lanes,
    rows: np.ndarray,
    heads: np.ndarray,
    bits: np.ndarray,
) -> None:
    """Write to `heads` how many of each lane's `rows` the coin falls to.

    `coin` numbers a law's split. `label` is the class if this is the first split, and otherwise LATER_SPLIT.
    """
    tables = binomials.tables[coin * (2 + binomials.digits * _BASE) :]
    if label != LATER_SPLIT:
        store(bits, 0, draw(keys, 0))
        first, shift = tables[label, 0], tables[label, 1]
        for lane in range(LANES):
            heads[lane] = _look_up(binomials.slots, first, shift, bits[lane])
        return
    store(heads, 0, 0)
    for digit in range(binomials.digits):
        store(bits, 0, draw(keys, digit))
        for lane in range(LANES):
            table = np.uint64(2 + digit * _BASE + (np.int64(rows[lane]) >> digit * DIGIT_BITS) % _BASE)
            heads[lane] += _look_up(binomials.slots, tables[table, 0], tables[table, 1], bits[lane])


@inline
def _look_up(slots: np.ndarray, first: int, shift: int, bits: np.uint64) -> np.uint64:
    """The high `bits` pick a slot, and the others decide between its own count and its alias."""
    at = np.uint64(first) + (bits >> np.uint64(shift))
    # The comparison picks an entry, since a branch would be mispredicted half the time.
    return slots[at, np.uint64(1 + (bits << np.uint64(64 - shift) < slots[at, 0]))]
