"""The decoder that is not told k."""

import math
from dataclasses import dataclass

import numpy as np

from salexp._util.defaults import configured
from salexp._util.parameters import OpenFraction
from salexp.decoders.base import CompiledDecoder
from salexp.decoders.costs import BYTES_PER_WORD_OF_LANES, SearchSize, Work, stratum_counting_rows
from salexp.errors import InputError
from salexp.models.model import Model
lazy from salexp.decoders.compiled.exhaustive import largest_alphabets
lazy from salexp.decoders.compiled.scores import Score
lazy from salexp.decoders.compiled.stepwise import Selection, selection_for
lazy from salexp.kernels.packed import Packed

MOST_COLUMNS = 32
MOST_STRATA = 4096
FEWEST_ROWS_A_CELL = 5
_STRATA_BYTES = 1 << 29


@configured("decoder/stepwise")
@dataclass(frozen=True, kw_only=True)
class Stepwise(CompiledDecoder):
    """Adds the column, or failing that the pair, that tells most given those chosen, while it passes a test.

    After each step it drops the columns that no longer pass given the rest. Where there is nothing to find,
    it returns something with a chance of about `alpha` at most.
    """

    name = "stepwise"
    told_k = False
    alpha: OpenFraction

    def work(self, size: SearchSize) -> Work:
        # A search for pairs given S, which ends most trials, outweighs the searches before it.
        strata = min(size.alphabet ** min(size.k, MOST_COLUMNS), size.rows // 4 + 1)
        cells = size.alphabet**2
        counts_bytes = (2 * cells + stratum_counting_rows(size, size.d // 64 + 1)) * BYTES_PER_WORD_OF_LANES
        return Work(
            size=size,
            tables=math.comb(size.d + 1, 2),
            counted_columns=2,
            strata=strata,
            readings=16,
            idle_lanes=100,
            spare_bytes=_most_strata(size, 1, cells) * (_stratum_bytes(size, cells) + counts_bytes),
            copies=3,
            # Where only counts are drawn, the rows are written out and packed again.
            bytes_per_column=size.unpacked_column_bytes if size.k == 1 else 16,
        )

    def check(self, size: SearchSize, way_out: str) -> None:
        super().check(size, way_out)
        if size.k > MOST_COLUMNS:
            raise InputError(
                f"{self.name} chooses at most {MOST_COLUMNS} columns, so it cannot find k={size.k}"
            )

    def most_columns(self, d: int, k: int) -> int:
        return max(min(d, MOST_COLUMNS), 2)

    def kernel(
        self,
        sample: Packed,
        k: int,
        score: Score | None,
        halt: np.ndarray,
        has_missing: bool = False,
    ) -> Selection:
        d, alphabets = len(sample.block_of), sample.alphabets
        size = SearchSize(alphabet=math.ceil(alphabets.mean()), d=d, k=k, rows=sample.n_p + sample.n_q)
        cells = math.prod(largest_alphabets(sample, 2))
        strata = _most_strata(size, len(sample.first_word) // 2, cells, int(alphabets.max()))
        columns = self.most_columns(d, k)
        return selection_for(sample, self.alpha, columns, strata, has_missing, halt)

    def advice(self, model: Model, rows: int) -> str | None:
        if rows >= FEWEST_ROWS_A_CELL * model.alphabet**model.k:
            return None
        return (
            f"in {{count}} of the cells the rows are too few for {self.name} to condition on k columns: "
            f"their table has under {FEWEST_ROWS_A_CELL} rows a cell"
        )


def _stratum_bytes(size: SearchSize, cells: int) -> int:
    """The scratch that each stratum takes, if the largest table of a pair has that many cells."""
    blocks = size.d // 64 + 1
    return (blocks * (6 * size.alphabet - 4) + 4 * cells + 10) * BYTES_PER_WORD_OF_LANES


def _most_strata(size: SearchSize, given: int, cells: int, largest: int | None = None) -> int:
    """Those that are kept hold both classes, so two rows at least."""
    possible = given * (largest or size.alphabet) ** min(size.d, MOST_COLUMNS)
    return max(
        given,
        min(size.rows // 2, possible, MOST_STRATA * given, _STRATA_BYTES // _stratum_bytes(size, cells)),
    )
