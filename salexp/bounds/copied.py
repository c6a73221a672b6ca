"""The marginals and the joint entropy of the columns that a model copies from a pilot."""

from typing import NamedTuple

import numpy as np

from salexp.models.caching import by_model, cached
from salexp.models.model import Model, entropy


class Copied(NamedTuple):
    marginals: np.ndarray  # [column, class, symbol]
    entropies: np.ndarray  # H(those columns | S), under P and under Q


@cached(by_model, size=256)
def copied(model: Model) -> Copied:
    """Of a model without a pilot, no marginals and no entropy."""
    if model.pilot is None:
        return Copied(marginals=np.zeros((0, 2, model.alphabet)), entropies=np.zeros(2))
    linked, unlinked = model.pilot.leading(model.pilot_columns)
    parts = (
        _given_cells(linked, model.pilot.first_donor, model.salient.reshape(2, -1), model.alphabet),
        _given_cells(unlinked, np.array([0, len(unlinked)]), np.ones((2, 1)), model.alphabet),
    )
    return Copied(
        marginals=np.concatenate([part.marginals for part in parts]),
        entropies=parts[0].entropies + parts[1].entropies,
    )


def _given_cells(donors: np.ndarray, first_donor: np.ndarray, laws: np.ndarray, alphabet: int) -> Copied:
    """For rows drawn evenly from the donors of a cell, which has ``laws[class, cell]``."""
    sizes = np.diff(first_donor)
    chances = np.repeat(laws / np.maximum(sizes, 1), sizes, axis=1)
    marginals = np.array([np.einsum("cr,rj->jc", chances, donors == symbol) for symbol in range(alphabet)])
    _, kinds = np.unique(np.array([row.tobytes() for row in donors], object), return_inverse=True)
    by_cell = [
        entropy(np.bincount(own) / len(own)) if len(own) else 0.0
        for own in np.split(kinds, first_donor[1:-1])
    ]
    return Copied(marginals=np.moveaxis(marginals, 0, -1), entropies=laws @ by_cell)
