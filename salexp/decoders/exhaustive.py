"""What the decoders that score every k-set share."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from salexp.decoders.base import CompiledDecoder, Kernel, search_kernel
from salexp.decoders.costs import SearchSize, Work
from salexp.models.model import Model, table_cells
lazy from salexp.decoders.compiled.scores import Score
lazy from salexp.kernels.packed import Packed

BLOCK_CELLS = 1 << 15


class ExhaustiveDecoder(CompiledDecoder):
    """Picks the k-set whose table has the best score."""

    across_trials = True
    # Whether the score is the set's mutual information with the class, of which more is known.
    scores_information: ClassVar[bool] = False

    def work(self, size: SearchSize) -> Work:
        k = size.k
        return Work(
            size=size,
            tables=math.comb(size.d, k),
            counted_columns=min(k, 2),
            strata=size.alphabet ** max(k - 2, 0),
            # A block's lanes idle where they come before the set's other columns.
            idle_lanes=40 * min(k, 6) ** 1.5,
            copies=max(k - 1, 1),
        )

    def check(self, size: SearchSize, way_out: str) -> None:
        super().check(size, way_out)
        table_cells(size.alphabet, size.k)

    def kernel(self, sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
        return search_kernel(sample, k, score, halt)

    @abstractmethod
    def column_scores(self, p_counts: np.ndarray, q_counts: np.ndarray, model: Model) -> np.ndarray:
        """For k = 1, the score of each pair of a row of `p_counts` and a row of `q_counts`, as a matrix."""


class DivergenceDecoder(ExhaustiveDecoder):
    """An exhaustive decoder whose score is a divergence between the two classes' empirical laws."""

    # The classes (0 for P, 1 for Q) in which an empty cell can make the score infinite.
    denominators: ClassVar[tuple[int, ...]]

    @abstractmethod
    def score(self, p: np.ndarray, q: np.ndarray, share: float = 0.5) -> np.ndarray:
        """The divergence of laws on the last axis, when `share` of all rows are in class P."""

    @abstractmethod
    def slopes(self, laws: np.ndarray) -> np.ndarray:
        """The gradient of `score` at positive ``laws[class, cell]``, for equal classes.

        Every score is homogeneous of degree 1, so it equals Σ laws·slopes.
        """

    def empirical_law(self, counts: np.ndarray, rows: int) -> np.ndarray:
        """The smoothed law of counts on the last axis."""
        return (counts + self.smoothing / counts.shape[-1]) / (rows + self.smoothing)

    def column_scores(self, p_counts: np.ndarray, q_counts: np.ndarray, model: Model) -> np.ndarray:
        n_p, n_q = int(p_counts[0].sum()), int(q_counts[0].sum())
        # With symbols slowest in memory, NumPy's inner loops run over the many rows and not the few symbols.
        p = np.asfortranarray(self.empirical_law(p_counts, n_p))
        q = np.asfortranarray(self.empirical_law(q_counts, n_q))
        scores = np.empty((len(p), len(q)))
        block = max(1, BLOCK_CELLS // q.size)  # to fit the processor's cache
        for first in range(0, len(p), block):
            scores[first : first + block] = self.score(p[first : first + block, None], q, n_p / (n_p + n_q))
        return scores

    def bounded_by(self, model: Model) -> tuple[DivergenceDecoder, ...]:
        return () if self.smoothing else (self,)

    def why_unbounded(self) -> str:
        return "the theory covers decoders without smoothing"
