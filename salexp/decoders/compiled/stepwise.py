"""Stepwise selection: add the best column or pair given those chosen, then drop any that no longer pass.

Conditioning on the chosen columns splits the rows into strata, and each search is then an exhaustive one
for one column or two. `advance` holds the rule and leaves the searches to its caller, so that one large data
set can be searched on several threads.
"""

import math
from typing import NamedTuple

import numpy as np

from salexp.decoders.compiled.dispatch import Hint
from salexp.decoders.compiled.exhaustive import (
    EVERY_PART,
    Search,
    largest_alphabets,
    search_for,
    search_parts,
)
from salexp.decoders.compiled.judges import significance_for
from salexp.decoders.compiled.leaders import leaders_for
from salexp.decoders.compiled.margins import margins_for
from salexp.decoders.compiled.scores import merit, no_bars, screen
from salexp.decoders.compiled.sieves import OPEN_SIEVE
from salexp.decoders.compiled.singles import count_singles
from salexp.decoders.compiled.strata import Strata, append_stratum, unsplit
from salexp.decoders.ties import TIE
from salexp.kernels.calling import address_of, call
from salexp.kernels.compiling import inline, kernel, spliced
from salexp.kernels.lanes import LANES, lane_array, load, popcount, store
from salexp.kernels.packed import Packed, alphabet_of, lane_of

# The entries of `Selection.state`: the columns that the next search adds, or 0 at the end; the columns
# chosen; the strata that they leave; the searches that have added any; and whether strata ran out.
WIDTH, CHOSEN, STRATA, ROUNDS, FULL = range(5)
# With fewer rows a cell, pairs are searched only if that is quick: so many tables, over all strata.
_ROWS_A_CELL, _FEW_TABLES = 2, 5e8


class Selection(NamedTuple):
    """The columns chosen so far, and the search for the next."""

    alpha: float  # the chance of adding anything where nothing is left to find
    search: Search  # for pairs, or without its prefix for single columns; its floor is the bar to pass
    state: np.ndarray
    columns: np.ndarray  # in the order chosen
    planes: np.ndarray  # [2, ...]: the sample split by the chosen columns, last of all into half 0
    first_word: np.ndarray  # [2, segment]: where the strata of each half start
    first_stratum: np.ndarray  # [2, group]: a group is the strata in one cell of the chosen columns
    halt: np.ndarray  # another thread sets halt[0] to end the search early
    search_parts: int  # the address of that kernel
    advance: int = 0  # and of this one

    def decode(self, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None:
        search, state = self.search, self.state
        state[WIDTH] = 0
        call(self.advance, (self, sample))
        while state[WIDTH] and not self.halt[0]:
            narrowed = Search(
                score=search.score,
                sieve=OPEN_SIEVE if state[CHOSEN] else search.sieve,
                shortcuts=search.shortcuts,
                leaders=search.leaders,
                prefix=search.prefix[: state[WIDTH] - 1],
                pairs=search.pairs,
                walker=search.walker,
                halt=search.halt,
                offer_singles=search.offer_singles,
                offer=search.offer,
            )
            call(self.search_parts, (narrowed, conditioned(self, sample), keys, 0, EVERY_PART))
            call(self.advance, (self, sample))
        for place in range(chosen.shape[1]):
            chosen[0, place] = self.columns[place] if place < state[CHOSEN] else -1


def selection_for(
    sample: Packed, alpha: float, most_columns: int, most_strata: int, has_missing: bool, halt: np.ndarray
) -> Selection:
    """Scratch for choosing up to `most_columns`, which may leave up to `most_strata` with both classes."""
    planes, given = int(sample.first_plane[-1]), len(sample.first_word) // 2
    rows = planes * (sample.words + 2 * most_strata + 4)
    cells = most_strata * math.prod(largest_alphabets(sample, 2))
    margins = margins_for(2, cells, has_missing, builds_up=False)
    judge = significance_for(margins, given, sample.n_p + sample.n_q, most_strata)
    search = search_for(sample, judge, leaders_for(2), halt, most_strata, narrows=True)
    selection = Selection(
        alpha=float(alpha),
        search=search,
        state=np.zeros(FULL + 1, np.int64),
        columns=np.zeros(most_columns, np.int64),
        planes=lane_array(2 * rows).reshape(2, rows * LANES),
        first_word=np.zeros((2, 2 * most_strata + 3), np.int64),
        first_stratum=np.zeros((2, most_strata + 2), np.int64),
        halt=halt,
        search_parts=address_of(search_parts, search, sample, search.leaders.keys, 0, 0),
    )
    return selection._replace(advance=address_of(advance, selection, sample))


@kernel
def advance(selection: Selection, sample: Packed) -> None:
    """Take in the leader of the last search, if any, and set up the next. A width of 0 starts anew."""
    state, leaders = selection.state, selection.search.leaders
    if state[WIDTH] == 0:
        state[CHOSEN] = state[ROUNDS] = state[FULL] = 0
        go_on = True
    elif leaders.scores[0, 0] > -math.inf:
        for place in range(state[WIDTH]):
            selection.columns[state[CHOSEN]] = leaders.sets[0, 0, place]
            state[CHOSEN] += 1
        state[ROUNDS] += 1
        # Adding and dropping could go round in a circle.
        go_on = _prune(selection, sample, state[WIDTH]) and state[ROUNDS] < 3 * len(selection.columns)
    else:
        state[WIDTH] = 2 if state[WIDTH] == 1 and _can_take_pair(selection, sample) else 0
        leaders.floors[0] = _bar(selection, sample, 2, state[CHOSEN])
        return
    state[WIDTH] = 0
    if go_on and state[CHOSEN] < len(sample.block_of):
        state[FULL] = not condition(selection, sample, state[CHOSEN]) or state[CHOSEN] == len(
            selection.columns
        )
        state[WIDTH] = state[STRATA] > 0 and not state[FULL]
        leaders.floors[0] = _bar(selection, sample, 1, state[CHOSEN])


@inline
def _bar(selection: Selection, sample: Packed, width: int, chosen: int) -> float:
    """Bonferroni's, with half of alpha for single columns and half for pairs."""
    left = len(sample.block_of) - chosen
    candidates = left * max((left - 1) / 2, 1.0) if width == 2 else left
    return math.log(2 * candidates / selection.alpha)


@spliced
def _can_take_pair(selection: Selection, sample: Packed) -> bool:
    state, rows, groups = selection.state, 0, 0
    if state[CHOSEN] + 2 > min(len(selection.columns), len(sample.block_of)):
        return False
    for word in range(selection.first_word[0, 2 * state[STRATA]]):
        rows += popcount(np.int64(selection.planes[0, word * LANES]))
    while selection.first_stratum[0, groups] < state[STRATA]:
        groups += 1
    # The last block has the commonest alphabet. Pairs of small ones can be found among large ones.
    alphabet = alphabet_of(sample, len(sample.first_plane) - 2) - selection.search.score.margins.has_missing
    is_short = state[STRATA] * len(sample.block_of) ** 2 / 2 <= _FEW_TABLES
    return rows >= _ROWS_A_CELL * (1 if is_short else groups) * min(alphabet, 3) ** 2


@spliced
def _prune(selection: Selection, sample: Packed, added: int) -> bool:
    """Drop, weakest first, the columns that fail given the rest. Return whether a new one is left."""
    state, columns, search = selection.state, selection.columns, selection.search
    while state[CHOSEN]:
        last, weakest, least = state[CHOSEN] - 1, 0, math.inf
        for place in range(last + 1):
            column = columns[place]
            columns[place], columns[last] = columns[last], column
            if condition(selection, sample, last):
                given, block = conditioned(selection, sample), sample.block_of[column]
                cells = state[STRATA] * alphabet_of(sample, block)
                table, lane = search.pairs.table, lane_of(sample, column)
                count_singles(given, unsplit(given), block, table, 0)
                screen(
                    search.score,
                    given,
                    table,
                    cells,
                    columns[:0],
                    block,
                    np.uint64(1) << np.uint64(lane),
                    no_bars(),
                    search.leaders.bounds,
                )
                value = merit(search.score, table, cells, lane)
                if value <= least + TIE:
                    weakest, least = place, value
            columns[place], columns[last] = column, columns[place]
        if least >= _bar(selection, sample, 1, last):
            break
        if weakest > last - added:
            added -= 1
        for place in range(weakest, last):
            columns[place] = columns[place + 1]
        state[CHOSEN] = last
    return added > 0


@inline
def _half(selection: Selection, sample: Packed, half: int, strata: int) -> Strata:
    words = selection.planes.shape[1] // LANES // sample.first_plane[-1]
    first_word = selection.first_word[half][: 2 * strata + 1]
    return Strata(planes=selection.planes[half], words=words, first_word=first_word)


@inline
def conditioned(selection: Selection, sample: Packed) -> Packed:
    """The sample in the strata that `condition` left."""
    strata = _half(selection, sample, 0, selection.state[STRATA])
    return Packed(
        planes=strata.planes,
        first_plane=sample.first_plane,
        first_column=sample.first_column,
        block_of=sample.block_of,
        first_word=strata.first_word,
        words=strata.words,
        n_p=sample.n_p,
        n_q=sample.n_q,
        across_trials=sample.across_trials,
        counted=sample.counted,
    )


@kernel
def condition(selection: Selection, sample: Packed, count: int) -> bool:
    """Split the sample by the first `count` columns, and return whether the strata fit.

    Rows that miss one of those columns are left out, as are strata of one class, which tell nothing.
    """
    judge, most = selection.search.score, selection.first_stratum.shape[1] - 2
    strata, half = len(sample.first_word) // 2, count % 2
    source = _half(selection, sample, half, strata)
    for plane in range(sample.first_plane[-1]):
        for word in range(sample.words):
            store(
                source.planes, plane * source.words + word, load(sample.planes, plane * sample.words + word)
            )
    for segment in range(2 * strata + 1):
        source.first_word[segment] = sample.first_word[segment]
    selection.first_stratum[half, 1], groups = strata, 1
    for column in selection.columns[:count]:
        source, before = _half(selection, sample, half, strata), selection.first_stratum[half][: groups + 1]
        half = 1 - half
        out, after = _half(selection, sample, half, most + 1), selection.first_stratum[half]
        strata = groups = 0
        for group in range(len(before) - 1):
            for symbol in range(alphabet_of(sample, sample.block_of[column]) - judge.margins.has_missing):
                for stratum in range(before[group], before[group + 1]):
                    append_stratum(sample, source, stratum, column, symbol, 0, out, 2 * strata)
                    ends = out.first_word[2 * strata :]
                    strata += ends[0] < ends[1] < ends[2]
                    if strata > most:
                        return False
                if strata > after[groups]:
                    groups += 1
                    after[groups] = strata
    for group in range(groups + 1):
        judge.first_stratum[group] = selection.first_stratum[0, group]
    selection.state[STRATA] = strata
    return True
