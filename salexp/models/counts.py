"""Types: the counts of the symbols in iid draws, and their chances."""

import math
from itertools import chain, combinations

import numpy as np

from salexp.models.model import log_likelihood


def count_types(n: int, alphabet: int) -> int:
    """How many types `n` draws have."""
    return math.comb(n + alphabet - 1, alphabet - 1)


def all_types(n: int, alphabet: int) -> np.ndarray:
    """Every way to share `n` draws among the symbols, by stars and bars.

    Examples
    --------
    >>> all_types(2, 2).tolist()
    [[0, 2], [1, 1], [2, 0]]
    """
    slots = n + alphabet - 1
    bars = np.fromiter(chain.from_iterable(combinations(range(slots), alphabet - 1)), dtype=np.int32)
    return np.diff(bars.reshape(count_types(n, alphabet), alphabet - 1), prepend=-1, append=slots) - 1


def log_chances(types: np.ndarray, law: np.ndarray) -> np.ndarray:
    """The multinomial log-probability of each type.

    Examples
    --------
    >>> np.exp(log_chances(all_types(2, 2), np.array([0.5, 0.5]))).round(2).tolist()
    [0.25, 0.5, 0.25]
    """
    log_factorial = np.array([math.lgamma(count + 1) for count in range(types[0].sum() + 1)])
    return log_factorial[-1] - log_factorial[types].sum(axis=1) + log_likelihood(types, law)
