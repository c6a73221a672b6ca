"""Moving a law towards another, as proposals for importance sampling do. Laws lie on the last axis."""

import numpy as np

from salexp._util.numerics import on_grid

LEAST_SHARE = 1e-12
EMPTY_SHARE = 0.01


def towards(law: np.ndarray, target: np.ndarray, step: float | np.ndarray) -> np.ndarray:
    """A step along the line between square roots, on which sampling noise is the same everywhere."""
    moved = np.maximum(np.sqrt(law) + step * on_grid(np.sqrt(target) - np.sqrt(law)), 0) ** 2
    return as_laws(np.where(law > 0, np.maximum(moved, LEAST_SHARE * law), 0))


def for_rows(components: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`components` for unequal classes, where the smaller class strays further and the larger one less."""
    if rows[0] == rows[1]:
        return components
    truth, steps = components[0], 2 * rows[::-1] / rows.sum()
    moved = towards(truth, components, steps.reshape(2, *[1] * (truth.ndim - 1)))
    # Half of the way to an empty cell gains nothing.
    return as_laws(np.where(components < EMPTY_SHARE * truth, components, moved))


def as_laws(laws: np.ndarray) -> np.ndarray:
    return laws / laws.sum(axis=-1, keepdims=True)
