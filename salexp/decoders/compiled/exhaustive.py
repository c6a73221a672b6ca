"""Exhaustive search: every k-set, or a range of them, through counting and into the leader boards."""

import math
from typing import Any, NamedTuple

import numpy as np

from salexp.decoders.compiled.dispatch import Hint
from salexp.decoders.compiled.leaders import Leaders, move_leaders, offer, reset
from salexp.decoders.compiled.pairs import Pairs, pairs_for
from salexp.decoders.compiled.scores import Judge, merit, no_bars, screen
from salexp.decoders.compiled.sieves import MISSING_SIEVE, Sieve
from salexp.decoders.compiled.sifting import Shortcuts, Sifting, shortcuts_for
from salexp.decoders.compiled.singles import count_singles, lanes_from
from salexp.decoders.compiled.strata import unsplit
from salexp.decoders.compiled.walking import Walker, walk_parts, walker_for
from salexp.kernels.calling import Shared, address_of, call, contents, share
from salexp.kernels.compiling import kernel, routine, step
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import Packed, alphabet_of

EVERY_PART = 2**62  # an end past the last part of any search


class Search(NamedTuple):
    """A search for sets of ``len(prefix) + 1`` columns, with its scratch arrays."""

    score: Any  # the Judge that ranks the sets
    sieve: Sieve  # the judge's
    shortcuts: Shortcuts
    leaders: Leaders  # the best sets so far
    prefix: np.ndarray  # all but the last column of the sets in hand
    pairs: Pairs  # with the table of the sets in hand
    walker: Walker
    halt: np.ndarray  # another thread sets halt[0] to end the search early
    offer_singles: int  # the address of the routine for an empty prefix, or 0
    offer: int  # and of that for sifted sets

    def decode(self, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None:
        leaders, k = self.leaders, chosen.shape[1]
        reset(leaders, sample, keys)
        if sample.across_trials:
            # The hint leads from the start, so that few other sets pass the sieve.
            for column in range(len(self.shortcuts.held)):
                self.shortcuts.held[column] = 0
            walk(self, hint.nodes, k, 0, EVERY_PART)
            move_leaders(leaders, hint.places, self.shortcuts.held)
        walk(self, sample, len(sample.block_of), 0, EVERY_PART)
        for trial in range(LANES if sample.across_trials else 1):
            for i in range(k):
                chosen[trial, i] = leaders.sets[trial, 0, i]


def search_for(
    sample: Packed, score: Judge, leaders: Leaders, halt: np.ndarray, given: int = 0, narrows: bool = False
) -> Search:
    """A search for sets of the size that `leaders` holds.

    `given` is the most strata of the samples to be searched, if they can have more than this one.
    If it `narrows`, it can be run with an empty prefix too.
    """
    k = leaders.sets.shape[2]
    largest, given = largest_alphabets(sample, k), given or len(sample.first_word) // 2
    strata = given * math.prod(largest[:-2])
    sieve = score.sieve(sample)
    cells, with_leans = given * math.prod(largest), sieve.kind == MISSING_SIEVE
    sifting = Sifting(
        sample=sample,
        pairs=pairs_for(sample, k, cells, strata if k > 1 else 0, with_leans),
        sieve=sieve,
        shortcuts=shortcuts_for(sample, score),
        leaders=leaders,
        prefix=np.zeros(k - 1, np.int64),
        halt=halt,
        offer=0,
        judge=0,
    )
    shared = Shared(score), Shared(sifting)
    return Search(
        score=score,
        sieve=sifting.sieve,
        shortcuts=sifting.shortcuts,
        leaders=leaders,
        prefix=sifting.prefix,
        pairs=sifting.pairs,
        walker=walker_for(sifting, k, strata),
        halt=halt,
        offer_singles=address_of(_offer_singles, *shared, 0, 0) if k == 1 or narrows else 0,
        offer=address_of(_offer_sifted, *shared, 0, 0, np.uint64(0)) if k > 1 else 0,
    )


def largest_alphabets(sample: Packed, k: int) -> list[int]:
    """Those of k different columns, the largest first."""
    of_blocks = np.diff(sample.first_plane) + 1
    if of_blocks.min() == of_blocks.max():
        return [int(of_blocks[0])] * k
    return np.sort(sample.alphabets)[::-1][:k].tolist()


@kernel
def search_parts(search: Search, sample: Packed, keys: np.ndarray, first: int, end: int) -> None:
    """Fill the leader boards from the parts `first` to `end`."""
    reset(search.leaders, sample, keys)
    walk(search, sample, len(sample.block_of), first, end)


@kernel
def single_merits(
    judge: Judge, sample: Packed, table: np.ndarray, prefix: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> None:
    """Write the merit of every column to `out`, by packed position. `prefix` is empty."""
    for block in range(len(sample.first_plane) - 1):
        count_singles(sample, unsplit(sample), block, table, 0)
        cells, first = len(sample.first_word) // 2 * alphabet_of(sample, block), sample.first_column[block]
        screen(judge, sample, table, cells, prefix, block, lanes_from(sample, block, 0), no_bars(), bounds)
        for lane in range(sample.first_column[block + 1] - first):
            out[first + lane] = merit(judge, table, cells, lane)


@step
def walk(search: Search, sample: Packed, columns: int, first: int, end: int) -> None:
    """Offer the sets among the first `columns`, in the parts `first` to `end`."""
    sifting = Sifting(
        sample=sample,
        pairs=search.pairs,
        sieve=search.sieve,
        shortcuts=search.shortcuts,
        leaders=search.leaders,
        prefix=search.prefix,
        halt=search.halt,
        offer=search.offer,
        judge=share(search.score),
    )
    shared = share(sifting)
    if len(search.prefix):
        walk_parts(search.walker, shared, sample, columns, first, end)
    else:
        call(search.offer_singles, (sifting.judge, shared, first, min(end, sample.block_of[columns - 1] + 1)))


@routine
def _offer_singles(judge: Shared[Judge], shared: Shared[Sifting], first_block: int, end_block: int) -> None:
    own = contents(shared)
    sample, table = own.sample, own.pairs.table
    for block in range(first_block, end_block):
        if own.halt[0]:
            break
        count_singles(sample, unsplit(sample), block, table, 0)
        cells = len(sample.first_word) // 2 * alphabet_of(sample, block)
        lanes = ~own.shortcuts.held[block] if sample.across_trials else lanes_from(sample, block, 0)
        if lanes:
            offer(own.leaders, contents(judge), sample, table, cells, own.prefix, block, lanes, False)


@routine
def _offer_sifted(
    judge: Shared[Judge], shared: Shared[Sifting], cells: int, block: int, lanes: np.uint64
) -> None:
    own = contents(shared)
    offer(
        own.leaders,
        contents(judge),
        own.sample,
        own.pairs.table,
        cells,
        own.prefix,
        block,
        lanes,
        own.shortcuts.screens,
    )
