"""Scoring every set: threads search parts, whose leader boards are then merged."""

import math
from collections.abc import Iterable
from functools import cmp_to_key

import numpy as np

from salexp.analysis.ranking import luck, table_sizes
from salexp.analysis.searching import Found, Permuted, Searcher, board_of, compare, tied
from salexp.decoders.compiled.exhaustive import (
    EVERY_PART,
    Search,
    largest_alphabets,
    search_for,
    search_parts,
)
from salexp.decoders.compiled.judges import complete_score_for, margins_for, significance_for
from salexp.decoders.compiled.leaders import TIES, WINNERS, leaders_for
from salexp.decoders.compiled.scores import Judge
from salexp.decoders.exhaustive import ExhaustiveDecoder
from salexp.tables.dataset import Dataset


class EverySet(Searcher):
    """A set's merit is its value on a leader board, times `scale`, less that board's charge for luck.

    `widths` holds the symbols that each column is charged for, or is None to rank by the score itself.
    `sets` is the number of sets that the luck is the best of.
    """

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
        self.k, self.is_fair, self.scores_information = k, widths is not None, decoder.scores_information
        if not decoder.scores_information:
            widths = None  # what noise would score is known only for the information
        super().__init__(data, seed, jobs, 0 if widths is None else widths)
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

    def best(self, top: int, seconds: float) -> tuple[list[Found], int]:
        parts = self._search_all(self.sample, self.k, lambda: self._search(top, TIES), self._boards, seconds)
        boards = [board for part in parts for board in part]
        ranked = sorted((found for board, _ in boards for found in board), key=cmp_to_key(compare))
        return ranked[:top], sum(ties for board, ties in boards if tied(board[0], ranked[0]))

    def _count_reaching(self, best: Found, samples: Iterable[Permuted]) -> int:
        search, boards, reached = self._search(1, WINNERS), len(self.charges), 0
        search.leaders.floors[:boards] = (best.merit + np.array(self.charges)) / self.scale
        for sample, _ in samples:
            search_parts(search, sample, self.keys, 0, EVERY_PART)
            reached += bool(search.leaders.above_floor[:boards].any())
        return reached

    def _search(self, top: int, wanted: int) -> Search:
        leaders = leaders_for(self.k, top, wanted, self.sizes, self.widths)
        return search_for(self.sample, self._judge(), leaders, self.halt)

    def _judge(self) -> Judge:
        if self.is_plain:
            return self.score
        cells = self.given * math.prod(largest_alphabets(self.sample, self.k))
        margins = margins_for(self.k, cells, self.has_missing, builds_up=self.is_fair)
        if self.tests:
            return significance_for(margins, self.given, self.rows, widths=self.widths)
        # Information only grows with finer cells and more rows, so that of the whole table bounds it.
        bounded = self.scores_information and (self.is_fair or not self.has_missing)
        return complete_score_for(margins, self.score, bounded)

    def _boards(self, search: Search) -> list[tuple[list[Found], int]]:
        """The sets of each board that holds any, and how many tie for its first place."""
        boards = []
        for board, charge in enumerate(self.charges):
            found = [
                Found(
                    columns=columns,
                    merit=value * self.scale - charge,
                    score=value if self.is_plain else None,
                    value=value,
                    priority=priority,
                )
                for columns, value, priority in board_of(search, board, self.order)
            ]
            if found:
                boards.append((found, int(search.leaders.ties[board])))
        return boards
