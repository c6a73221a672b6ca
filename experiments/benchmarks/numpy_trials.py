"""Tuned NumPy trials for any k up to 3, alphabet and iid noise, with `mld` or `esd`.

Like the binary baseline it batches to the cache, counts with float32 matrix products, fills the other cells
by subtraction, and looks logarithms up. For k = 1 it draws counts and not rows.
"""

import time
from itertools import combinations

import numpy as np

from salexp import Model

CACHED_ELEMENTS = 200_000


class Trials:
    def __init__(self, model: Model, n: int, decoder: str) -> None:
        self.model, self.n, self.rng = model, n, np.random.default_rng(0)
        self.fair = model.alphabet in (2, 4, 8) and np.ptp(model.noise) == 0
        self.batch = max(
            1, CACHED_ELEMENTS // (model.d * model.alphabet * (max(n, model.d) if model.k > 1 else 8))
        )
        counts = np.arange(2 * n + 1)
        logs = np.log(np.maximum(counts, 1))
        self.x_log_x, self.mld = counts * logs, decoder == "mld"
        self.logs = np.where(counts > 0, logs, -1e200)
        self.pairs = {
            d: np.array(list(combinations(range(d), 2))).T
            for d in (range(2, model.d) if model.k == 3 else [model.d] * (model.k == 2))
        }
        a, b = np.indices((n + 1, n + 1)) if n <= 300 else (None, None)
        self.terms = None if a is None else self._direct(a, b).ravel()

    def _direct(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if self.mld:
            return self.x_log_x.take(a) + self.x_log_x.take(b) - self.x_log_x.take(a + b)
        return self.x_log_x.take(a) - a * self.logs.take(b)

    def term(self, cell: np.ndarray) -> np.ndarray:
        """One cell's part of the score, from its counts as [trial, class, set]."""
        a, b = cell[:, 0], cell[:, 1]
        return self._direct(a, b) if self.terms is None else self.terms.take(a * (self.n + 1) + b)

    def single_scores(self) -> np.ndarray:
        model, n, shape = self.model, self.n, (self.batch, 2, self.model.d)
        if model.alphabet == 2 and self.fair and n <= 1000:
            words = self.rng.bit_generator.random_raw((-(-n // 64), *shape))
            words[0] >>= np.uint64(-n % 64)
            ones = np.bitwise_count(words).sum(axis=0, dtype=np.intp)
            cells = [n - ones, ones]
        else:
            cells = list(np.moveaxis(self.rng.multinomial(n, model.noise, shape), -1, 0))
        salient = self.rng.multinomial(n, model.salient, (self.batch, 2))
        for symbol, cell in enumerate(cells):
            cell[:, :, 0] = salient[:, :, symbol]
        return sum(map(self.term, cells))

    def rows(self) -> np.ndarray:
        """Symbols as [trial, class, column, row], with the first k columns salient."""
        model, shape = self.model, (self.batch, 2, self.model.d, self.n)
        size = int(np.prod(shape))
        if self.fair and model.alphabet == 2:
            rows = np.unpackbits(np.frombuffer(self.rng.bytes(-(-size // 8)), np.uint8), count=size)
        elif self.fair:
            rows = np.frombuffer(self.rng.bytes(size), np.uint8) & (model.alphabet - 1)
        else:
            fractions = self.rng.random(size, np.float32)
            rows = sum((fractions >= edge).view(np.uint8) for edge in np.float32(model.noise.cumsum()[:-1]))
        rows = rows.reshape(shape)
        symbols = np.indices([model.alphabet] * model.k, np.uint8).reshape(model.k, -1)
        for label, law in enumerate(model.salient):
            cells = law.cumsum()[:-1].searchsorted(self.rng.random((self.batch, self.n)))
            for column in range(model.k):
                rows[:, label, column] = symbols[column].take(cells)
        return rows

    def pair_cells(self, planes: np.ndarray, mask: np.ndarray | None = None) -> list[np.ndarray]:
        """Cells' counts for every pair, in the rows of `mask`, from [trial, class, symbol, column, row]."""
        batch, _, symbols, d, n = planes.shape
        flat = (
            planes.reshape(batch, 2, symbols * d, n)
            if mask is None
            else (planes * mask[:, :, None, None]).reshape(batch, 2, -1, n)
        )
        gram = (flat @ flat.swapaxes(2, 3)).reshape(batch, 2, -1)
        singles = gram[:, :, :: symbols * d + 1].astype(np.intp)
        i, j = self.pairs[d]
        last_row = [singles.take(t * d + j, axis=2) for t in range(symbols)]
        corner = (n if mask is None else mask.sum(axis=2, keepdims=True).astype(np.intp)) - sum(last_row)
        cells = []
        for s in range(symbols):
            rest = singles.take(s * d + i, axis=2)
            for t in range(symbols):
                cells.append(gram.take((s * d + i) * symbols * d + t * d + j, axis=2).astype(np.intp))
                rest -= cells[-1]
                last_row[t] -= cells[-1]
            cells.append(rest)
            corner -= rest
        return [*cells, *last_row, corner]

    def scores(self) -> np.ndarray:
        """Every set's score, as [trial, set], the salient set first."""
        model = self.model
        if model.k == 1:
            return self.single_scores()
        rows = self.rows()
        planes = (rows[:, :, None] == np.arange(model.alphabet - 1, dtype=np.uint8)[:, None, None]).astype(
            np.float32
        )
        if model.k == 2:
            return sum(map(self.term, self.pair_cells(planes)))
        scores = []
        for first in range(model.d - 2):
            masks = ((rows[:, :, first] == symbol).astype(np.float32) for symbol in range(model.alphabet))
            later = planes[:, :, :, first + 1 :]
            scores.append(sum(self.term(cell) for mask in masks for cell in self.pair_cells(later, mask)))
        return np.concatenate(scores, axis=1)


def measure(model: Model, n: int, decoder: str, seconds: float = 1.0) -> tuple[float, float, int]:
    """Seconds per trial, the error rate and the trials run."""
    own = Trials(model, n, decoder)
    trials, errors, started = 0, 0.0, time.perf_counter()
    while time.perf_counter() - started < seconds:
        scores = own.scores()
        tied = scores >= np.minimum(scores.max(axis=1, keepdims=True), 1e100) - 1e-9
        errors += own.batch - (tied[:, 0] / tied.sum(axis=1)).sum()
        trials += own.batch
    return (time.perf_counter() - started) / trials, errors / trials, trials
