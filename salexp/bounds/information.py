"""Entropies and divergences of a whole model, passed along its graph so that k and d may be large."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from salexp.bounds.alike import are_alike, strata
from salexp.bounds.copied import copied
from salexp.models.caching import by_laws, cached
from salexp.models.divergences import chernoff_of, js, kl, log_blend
from salexp.models.model import Model, entropy, table_fits


@dataclass(frozen=True, kw_only=True)
class NodeSums:
    """Each of a model's `all_nodes`, averaged over its parents."""

    marginals: np.ndarray  # [node, class, symbol]
    entropies: np.ndarray  # [class, node]: H(column | its parents)
    dependences: np.ndarray  # [node]: H(column) − H(column | its parents), summed over both classes
    divergences: np.ndarray  # D(P‖Q) and D(Q‖P)


def has_table(model: Model) -> bool:
    """Whether the salient laws are small enough to write out."""
    return table_fits(model.alphabet, model.k)


@cached(by_laws, size=256)
def parent_laws(model: Model) -> list[np.ndarray]:
    """For each node, the law of its parents as ``[class, cell]``."""
    laws: list[np.ndarray] = []
    for node in model.all_nodes:
        if len(node.parents) == 1:
            parent = node.parents[0]
            laws.append(np.einsum("ci,cij->cj", laws[parent], conditionals(model, parent)))
        else:
            laws.append(model.marginal(node.parents).reshape(2, -1))
    return laws


def conditionals(model: Model, column: int) -> np.ndarray:
    """A node's laws as ``[class, parents' cell, symbol]``."""
    return model.node(column).laws.reshape(2, -1, model.alphabet)


@cached(by_laws, size=256)
def node_sums(model: Model) -> NodeSums:
    """The chain rule, applied to every node at once."""
    parents = parent_laws(model)
    sizes = np.array([law.shape[1] for law in parents])
    starts = sizes.cumsum() - sizes
    weights = np.concatenate(parents, axis=1)
    given = np.concatenate([conditionals(model, column) for column in range(len(parents))], axis=1)
    marginals = np.add.reduceat(weights[..., None] * given, starts, axis=1)

    def by_node(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(weights * np.where(weights > 0, values, 0), starts, axis=1)

    return NodeSums(
        marginals=marginals.swapaxes(0, 1),
        entropies=by_node(entropy(given)),
        dependences=by_node(kl(given, marginals.repeat(sizes, axis=1))).sum(axis=0),
        divergences=by_node(kl(given, given[::-1])).sum(axis=1),
    )


def column_counts(model: Model) -> tuple[np.ndarray, int]:
    """How many columns each of `all_nodes` stands for, and how many columns are iid noise."""
    once, later = np.ones(len(model.nodes)), model.d - len(model.nodes) - model.pilot_columns
    return (np.append(once, float(later)), 0) if model.redundant else (once, later)


def conditional_entropies(model: Model) -> np.ndarray:
    """H(the other columns | S) under P and under Q."""
    counts, noise_columns = column_counts(model)
    of_nodes = node_sums(model).entropies[:, model.k :] @ counts[model.k :]
    return of_nodes + copied(model).entropies + float(noise_columns) * entropy(model.noise)


def entropies(model: Model) -> np.ndarray:
    """H(P) and H(Q), over all d columns."""
    return node_sums(model).entropies[:, : model.k].sum(axis=1) + conditional_entropies(model)


def salient_kl(model: Model) -> float:
    """D(P_S‖Q_S)."""
    return float(node_sums(model).divergences[0])


@cached(by_laws)
def salient_js(model: Model) -> float | None:
    """The Jensen-Shannon divergence of P_S and Q_S. It does not add up, so it needs a table or strata."""
    if has_table(model):
        return float(js(*model.salient.reshape(2, -1)))
    return float(js(*strata(model, model.k))) if are_alike(model) else None


@cached(by_laws)
def salient_chernoff(model: Model) -> float:
    """The Chernoff information −min over t of ln Σ P_S^t·Q_S^(1−t)."""
    return chernoff_of(lambda t: _fold(model, lambda p, q: log_blend(p, q, t), np.logaddexp))


def largest_log_ratio(model: Model) -> float:
    """L = max |ln P_S/Q_S| over the cells that either law reaches."""
    if np.isinf(node_sums(model).divergences).any():
        return math.inf

    def both_signs(p: np.ndarray, q: np.ndarray) -> np.ndarray:
        logs = log_blend(p, q, np.array([0.0, 1.0]))
        return logs - np.where(np.isfinite(logs), logs[::-1], 0)

    return max(0.0, float(_fold(model, both_signs, np.maximum).max()))


def _fold(
    model: Model, term: Callable[[np.ndarray, np.ndarray], np.ndarray], reduction: np.ufunc
) -> np.ndarray:
    """Reduce over all cells of S the sum of the salient nodes' terms, which lead with a batch axis."""
    buckets = {j: [((*node.parents, j), term(*node.laws))] for j, node in enumerate(model.nodes[: model.k])}
    total = np.zeros(1)
    for column in reversed(range(model.k)):
        axes = sorted({axis for own, _ in buckets[column] for axis in own})
        aligned = (
            table.transpose(0, *np.argsort(own) + 1).reshape(
                -1, *(model.alphabet if axis in own else 1 for axis in axes)
            )
            for own, table in buckets[column]
        )
        message = reduction.reduce(sum(aligned), axis=-1)
        if len(axes) > 1:
            buckets[axes[-2]].append((tuple(axes[:-1]), message))
        else:
            total = total + message
    return total
