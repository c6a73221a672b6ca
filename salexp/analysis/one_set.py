"""The searches of decoders that name a single set."""

import math
from collections.abc import Iterable
from functools import cmp_to_key

import numpy as np

from salexp.analysis.measures import information
from salexp.analysis.searching import Found, Permuted, Searcher, board_of, compare
from salexp.analysis.support import ALPHA, strongest_evidence
from salexp.decoders.base import ColumnwiseDecoder, CompiledDecoder, Decoder, PythonDecoder
from salexp.decoders.compiled.dispatch import decode_sample
from salexp.decoders.compiled.exhaustive import (
    EVERY_PART,
    Search,
    largest_alphabets,
    search_for,
    search_parts,
)
from salexp.decoders.compiled.judges import margins_for, significance_for
from salexp.decoders.compiled.leaders import leaders_for
from salexp.decoders.compiled.stepwise import CHOSEN, FULL, STRATA, WIDTH, Selection, advance, condition
from salexp.decoders.stepwise import Stepwise
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import Packed
from salexp.tables.dataset import Dataset


class OneSet(Searcher):
    """For the decoder's own kernel or function, which knows neither strata nor missing values."""

    def __init__(self, data: Dataset, k: int | None, decoder: Decoder, seed: int, jobs: int) -> None:
        super().__init__(data, seed, jobs)
        self.k, self.decoder = k, decoder

    def best(self, top: int, seconds: float) -> tuple[list[Found], None]:
        return [self._chosen(Permuted(sample=self.sample, rows=np.arange(self.rows)))], None

    def _count_reaching(self, best: Found, samples: Iterable[Permuted]) -> int:
        return sum(self._chosen(permuted).merit >= best.merit - TIE for permuted in samples)

    def _chosen(self, permuted: Permuted) -> Found:
        sample, k = permuted.sample, self.k
        if isinstance(self.decoder, CompiledDecoder) and k:
            kernel, chosen = self.decoder.prepared(sample, k, self.halt), np.zeros((1, k), np.int64)
            decode_sample(kernel, sample, self.keys, chosen)
            return self._found(self.order[chosen[0]].tolist(), permuted.rows, self.decoder.last_score(kernel))
        if isinstance(self.decoder, PythonDecoder):
            x, y = np.split(np.vstack([self.data.p, self.data.q])[permuted.rows], [sample.n_p])
            chosen = self.decoder.choose(x, y, k, int(self.keys[0]))  # type: ignore[arg-type,assignment]
            return self._found(list(chosen), permuted.rows)
        raise TypeError(f"{self.decoder.name} is neither a CompiledDecoder nor a PythonDecoder")

    def _found(self, columns: list[int], rows: np.ndarray, score: float | None = None) -> Found:
        """A set's merit is its own score, or its information, or else the evidence of its test."""
        chosen, in_p = tuple(sorted(columns)), np.empty(self.rows, bool)
        in_p[rows] = self.data.in_p
        if score is not None:
            merit = score
        elif self.is_plain and len(chosen) == self.k:
            merit = information(self.data, chosen, in_p=in_p)
        else:
            merit = strongest_evidence(self.data, chosen, 2, in_p)
        return Found(columns=chosen, merit=merit, score=score)


class _Conditioning(OneSet):
    """For searches in the strata of the columns chosen so far."""

    ranks_by_tail = True

    def _selection(self, decoder: Stepwise) -> Selection:
        return decoder.kernel(self.sample, 0, None, self.halt, self.has_missing)

    def _conditioned(self, selection: Selection) -> Packed:
        return self.sample._replace(
            planes=selection.planes[0],
            first_word=selection.first_word[0, : 2 * selection.state[STRATA] + 1],
            words=selection.planes.shape[1] // LANES // int(self.sample.first_plane[-1]),
        )

    def _search(self, selection: Selection, width: int, top: int) -> Search:
        """A search of the conditioned sample, with scratch of its own."""
        sample = self._conditioned(selection)
        strata = int(selection.state[STRATA])
        margins = margins_for(
            width, strata * math.prod(largest_alphabets(sample, width)), self.has_missing, False
        )
        judge = significance_for(margins, self.given, self.rows, strata)
        judge = judge._replace(first_stratum=selection.search.score.first_stratum)
        leaders = leaders_for(width, top)
        leaders.floors[0] = selection.search.leaders.floors[0]
        return search_for(sample, judge, leaders, self.halt)


class Columnwise(_Conditioning):
    """For a baseline where there are strata or missing values. A column's test stands for its score."""

    decoder: ColumnwiseDecoder
    k: int

    def _chosen(self, permuted: Permuted) -> Found:
        selection, ranked = self._selection(Stepwise(alpha=ALPHA)), []
        chosen: list[int] = []
        while len(chosen) < self.k:
            # Once no strata are left to split, the last ranking stands.
            if not chosen or (self.decoder.conditions and len(chosen) <= len(selection.columns)):
                selection.columns[: len(chosen)] = chosen
                if condition(selection, permuted.sample, len(chosen)) and selection.state[STRATA]:
                    search = self._search(selection, 1, self.k)
                    search_parts(search, self._conditioned(selection), self.keys, 0, EVERY_PART)
                    ranked = search.leaders.sets[0, :, 0].tolist()
            chosen.append(next(column for column in ranked if column not in chosen))
        return self._found(self.order[chosen].tolist(), permuted.rows)


class Steps(_Conditioning):
    """For stepwise selection. `is_full` says whether it ended for want of room, not of findings."""

    decoder: Stepwise
    is_full = False

    def best(self, top: int, seconds: float) -> tuple[list[Found], None]:
        selection = self._selection(self.decoder)
        self.together = []
        advance(selection, self.sample)
        while width := int(selection.state[WIDTH]):
            if (leader := self._lead(selection, width, seconds)) and width == 2:
                self.together.append(tuple(self.order[list(leader)].tolist()))
            advance(selection, self.sample)
        self.is_full = bool(selection.state[FULL])
        chosen = selection.columns[: selection.state[CHOSEN]]
        return [self._found(self.order[chosen].tolist(), np.arange(self.rows))], None

    def _lead(self, selection: Selection, width: int, seconds: float) -> tuple[int, ...]:
        """Run the search that `selection` asks for, and put its best set, if any, on the leader board."""
        positions, state = np.arange(len(self.order)), selection.state
        parts = self._search_all(
            self._conditioned(selection),
            width,
            lambda: self._search(selection, width, 1),
            lambda search: list(board_of(search, 0, positions)),
            seconds * state[STRATA] / self.given / (1 if width == 2 else len(positions)),
            f"{'pairs' if width == 2 else 'columns'}, given {state[CHOSEN]} chosen",
        )
        found = [
            Found(columns=columns, merit=value, value=value, priority=priority)
            for part in parts
            for columns, value, priority in part
        ]
        leaders = selection.search.leaders
        if not found:
            leaders.scores[0, 0] = -math.inf
            return ()
        best = min(found, key=cmp_to_key(compare))
        leaders.scores[0, 0], leaders.sets[0, 0, :width] = best.value, best.columns
        return best.columns

    def _count_reaching(self, best: Found, samples: Iterable[Permuted]) -> int:
        selection, reached = self._selection(self.decoder), 0
        chosen = np.zeros((1, len(selection.columns)), np.int64)
        for sample, rows in samples:
            decode_sample(selection, sample, self.keys, chosen)
            reached += self._found(self.order[chosen[chosen >= 0]].tolist(), rows).merit >= best.merit - TIE
        return reached
