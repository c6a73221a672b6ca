"""Scoring every set: threads search parts, whose leader boards are then merged."""

import math
from collections.abc import Iterable, Iterator
from functools import cmp_to_key, partial
from typing import Any

import numpy as np

from salexp._util.digests import key_of
from salexp.analysis.boards import Board
from salexp.analysis.parts import Runner
from salexp.analysis.ranking import luck, table_sizes
from salexp.analysis.searching import Found, Permuted, Searcher, compare, tied
from salexp.decoders.compiled.exhaustive import (
    EVERY_PART,
    Search,
    largest_alphabets,
    search_for,
    search_parts,
)
from salexp.decoders.compiled.judges import complete_score_for, significance_for
from salexp.decoders.compiled.leaders import TIES, WINNERS, leaders_for
from salexp.decoders.compiled.margins import margins_for
from salexp.decoders.compiled.scores import Judge
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.tables.dataset import Dataset


class EverySet(Searcher):
    """A set's merit is its value on a leader board, times `scale`, less that board's charge for luck.

    `widths` holds the symbols that each column is charged for, or is None to rank by the score itself.
    `sets` is the number of sets that the luck is the best of.
    """

    k: int

    def __init__(
        self,
        data: Dataset,
        k: int,
        decoder: ExhaustiveDecoder,
        widths: np.ndarray | None,
        sets: int,
        seed: int,
        jobs: int,
    ) -> None:
        self.is_fair, self.scores_information = widths is not None, decoder.scores_information
        if not decoder.scores_information:
            widths = None  # what noise would score is known only for the information
        super().__init__(data, k, decoder, seed, jobs, 0 if widths is None else widths)
        self.score = decoder.compiled_score(len(data.p), len(data.q), None)
        self.tests = widths is not None and self.given > 1
        self.scale, self.charges, self.widths = 1, [0.0], []
        self.sizes: tuple[int, ...] = ()
        if widths is not None:
            self.widths = widths[self.order[self.sample.first_column[:-1]]].tolist()
            if self.tests:
                self.charges = [math.log(sets)]
            else:
                sizes = table_sizes(widths, k)
                self.scale, self.sizes = self.rows, sizes if len(sizes) > 1 else ()
                self.charges = [luck(size, len(data.p), len(data.q), sets) for size in sizes]
        self.ranks_by_tail = self.tests or bool(self.sizes) or (self.is_fair and self.has_missing)

    def identity(self) -> dict[str, Any]:
        ranking = {"is_fair": self.is_fair, "widths": key_of({"": self.widths}), "charges": self.charges}
        return super().identity() | ranking

    def best(self, top: int, seconds: float, runner: Runner | None) -> tuple[list[Found], int]:
        work = self._set_search(
            self.sample,
            self.k,
            partial(self._search, top, TIES),
            title=f"searching {math.comb(len(self.order), self.k):.2g} {'pairs' if self.k == 2 else 'sets'}",
            seconds=seconds,
            top=top,
            boards=len(self.charges),
            describe=self.identity,
        )
        boards = [
            (self._found_on(board, charge), board["ties"])
            for board, charge in zip(self.finish(work, runner), self.charges, strict=True)
            if board["leaders"]
        ]
        ranked = sorted((found for board, _ in boards for found in board), key=cmp_to_key(compare))
        return ranked[:top], sum(ties for board, ties in boards if tied(board[0], ranked[0]))

    def reaching(self, best: Found, samples: Iterable[Permuted], halt: np.ndarray) -> Iterator[bool]:
        search, boards = self._search(1, WINNERS, halt), len(self.charges)
        search.leaders.floors[:boards] = (best.merit + np.array(self.charges)) / self.scale
        for sample, _ in samples:
            search_parts(search, sample, self.keys, 0, EVERY_PART)
            yield bool(search.leaders.above_floor[:boards].any())

    def _search(self, top: int, wanted: int, halt: np.ndarray) -> Search:
        leaders = leaders_for(self.k, top, wanted, self.sizes, self.widths)
        return search_for(self.sample, self._judge(), leaders, halt)

    def _judge(self) -> Judge:
        if self.is_plain:
            return self.score
        largest = largest_alphabets(self.sample, self.k)
        cells = self.given * math.prod(largest)
        margins = margins_for(self.k, cells, self.has_missing, builds_up=self.is_fair)
        if self.tests:
            return significance_for(margins, self.given, self.rows, widths=self.widths)
        bounded = self.scores_information and (self.is_fair or not self.has_missing)
        return complete_score_for(margins, self.score, bounded, largest)

    def _found_on(self, board: Board, charge: float) -> list[Found]:
        return [
            Found(
                columns=columns,
                merit=value * self.scale - charge,
                score=value if self.is_plain else None,
                value=value,
                priority=priority,
            )
            for columns, value, priority in self._sets_on(board)
        ]
