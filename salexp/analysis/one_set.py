"""The searches of decoders that name a single set."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from salexp.analysis.measures import information
from salexp.analysis.parts import LONG_SECONDS, Runner, say_expected
from salexp.analysis.searching import Found, Permuted, Searcher
from salexp.analysis.support import ALPHA, strongest_evidence
from salexp.decoders.base import ColumnwiseDecoder, CompiledDecoder, PythonDecoder
from salexp.decoders.compiled.dispatch import decode_sample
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
from salexp.decoders.compiled.stepwise import CHOSEN, FULL, STRATA, WIDTH, Selection, advance, condition
from salexp.decoders.stepwise import Stepwise
from salexp.decoders.ties import TIE
from salexp.kernels.lanes import LANES
from salexp.kernels.packed import Packed


class OneSet(Searcher):
    """For the decoder's own kernel or function, which knows neither strata nor missing values."""

    def best(self, top: int, seconds: float, runner: Runner | None) -> tuple[list[Found], None]:
        if runner and seconds >= LONG_SECONDS:
            say_expected("searching", seconds, f". Progress is not saved with decoder={self.decoder.name}")
        as_given = Permuted(sample=self.sample, rows=np.arange(self.rows))
        return [self._chosen(as_given, np.zeros(1, np.uint8))], None

    def reaching(self, best: Found, samples: Iterable[Permuted], halt: np.ndarray) -> Iterator[bool]:
        return (self._chosen(permuted, halt).merit >= best.merit - TIE for permuted in samples)

    def _chosen(self, permuted: Permuted, halt: np.ndarray) -> Found:
        sample, k = permuted.sample, self.k
        if isinstance(self.decoder, CompiledDecoder) and k:
            kernel, chosen = self.decoder.prepared(sample, k, halt), np.zeros((1, k), np.int64)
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

    def _selection(self, decoder: Stepwise, halt: np.ndarray) -> Selection:
        return decoder.kernel(self.sample, 0, None, halt, self.has_missing)

    def _conditioned(self, selection: Selection) -> Packed:
        return self.sample._replace(
            planes=selection.planes[0],
            first_word=selection.first_word[0, : 2 * selection.state[STRATA] + 1],
            words=selection.planes.shape[1] // LANES // int(self.sample.first_plane[-1]),
        )

    def _maker(self, selection: Selection, width: int, top: int) -> Callable[[np.ndarray], Search]:
        """What makes searches of the sample as `selection` has conditioned it, in any process."""
        first_stratum, floor = selection.search.score.first_stratum, selection.search.leaders.floors[0]
        return partial(self._search, self._conditioned(selection), first_stratum, floor, width, top)

    def _search(
        self, sample: Packed, first_stratum: np.ndarray, floor: float, width: int, top: int, halt: np.ndarray
    ) -> Search:
        strata = len(sample.first_word) // 2
        margins = margins_for(
            width, strata * math.prod(largest_alphabets(sample, width)), self.has_missing, False
        )
        judge = significance_for(margins, self.given, self.rows, strata)
        leaders = leaders_for(width, top)
        leaders.floors[0] = floor
        return search_for(sample, judge._replace(first_stratum=first_stratum), leaders, halt)


class Columnwise(_Conditioning):
    """For a baseline where there are strata or missing values. A column's test stands for its score."""

    decoder: ColumnwiseDecoder
    k: int

    def _chosen(self, permuted: Permuted, halt: np.ndarray) -> Found:
        selection, ranked = self._selection(Stepwise(alpha=ALPHA), halt), []
        chosen: list[int] = []
        while len(chosen) < self.k:
            # Once no strata are left to split, the last ranking stands.
            if not chosen or (self.decoder.conditions and len(chosen) <= len(selection.columns)):
                selection.columns[: len(chosen)] = chosen
                if condition(selection, permuted.sample, len(chosen)) and selection.state[STRATA]:
                    search = self._maker(selection, 1, self.k)(halt)
                    search_parts(search, self._conditioned(selection), self.keys, 0, EVERY_PART)
                    ranked = search.leaders.sets[0, :, 0].tolist()
            chosen.append(next(column for column in ranked if column not in chosen))
        return self._found(self.order[chosen].tolist(), permuted.rows)


class Steps(_Conditioning):
    """For stepwise selection. `is_full` says whether it ended for want of room, not of findings."""

    decoder: Stepwise
    is_full = False

    def best(self, top: int, seconds: float, runner: Runner | None) -> tuple[list[Found], None]:
        selection = self._selection(self.decoder, np.zeros(1, np.uint8))
        self.together = []
        advance(selection, self.sample)
        while width := int(selection.state[WIDTH]):
            if (leader := self._lead(selection, width, seconds, runner)) and width == 2:
                self.together.append(tuple(self.order[leader].tolist()))
            advance(selection, self.sample)
        self.is_full = bool(selection.state[FULL])
        chosen = selection.columns[: selection.state[CHOSEN]]
        return [self._found(self.order[chosen].tolist(), np.arange(self.rows))], None

    def _lead(self, selection: Selection, width: int, seconds: float, runner: Runner | None) -> list[int]:
        """Run the search that `selection` asks for, and put its best set, if any, on the leader board."""
        state, leaders = selection.state, selection.search.leaders
        chosen = selection.columns[: state[CHOSEN]].tolist()
        work = self._set_search(
            self._conditioned(selection),
            width,
            self._maker(selection, width, 1),
            title=f"searching {'pairs' if width == 2 else 'columns'}, given {len(chosen)} chosen",
            seconds=seconds * state[STRATA] / self.given / (1 if width == 2 else len(self.order)),
            top=1,
            boards=1,
            describe=partial(self._identity_given, chosen),
        )
        (board,) = self.finish(work, runner)
        if not board["leaders"]:
            leaders.scores[0, 0] = -math.inf
            return []
        value, _, positions = board["leaders"][0]
        leaders.scores[0, 0], leaders.sets[0, 0, :width] = value, positions
        return positions

    def _identity_given(self, chosen: list[int]) -> dict[str, Any]:
        return self.identity() | {"chosen": chosen}

    def reaching(self, best: Found, samples: Iterable[Permuted], halt: np.ndarray) -> Iterator[bool]:
        selection = self._selection(self.decoder, halt)
        chosen = np.zeros((1, len(selection.columns)), np.int64)
        for sample, rows in samples:
            decode_sample(selection, sample, self.keys, chosen)
            yield self._found(self.order[chosen[chosen >= 0]].tolist(), rows).merit >= best.merit - TIE
