"""The one model type: two Bayesian networks on one graph that differ only on the salient set."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike

from salexp._util.parameters import Count, convert, show
from salexp.errors import InputError
from salexp.models.pilot import Pilot

MAX_TABLE_CELLS = 1 << 16
MAX_INDEPENDENT_COLUMNS = 1000
SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Node:
    """One column's law given its parents.

    Parameters
    ----------
    parents : tuple of int
        The columns that it depends on, all earlier than itself.
    laws : ndarray
        As ``[class, *parents' symbols, symbol]``, class 0 being P.

    Examples
    --------
    A column that copies column 0 nine times in ten, in both classes:

    >>> Node(parents=(0,), laws=np.array([[[0.9, 0.1], [0.1, 0.9]]] * 2)).laws.shape
    (2, 2, 2)
    """

    parents: tuple[int, ...]
    laws: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """Laws P and Q on `d` columns, of which the first `k` are salient.

    As the `family` of a run it brings its own d and k. Another d changes only the number of later columns.

    Parameters
    ----------
    d, k : int
        The numbers of columns and of salient columns.
    nodes : tuple of Node
        The leading columns, parents before children. Past the first `k`, a node has one law for both classes.
    noise : ndarray
        The law of each later column. They are iid and held as a count, so a huge `d` costs nothing.
    redundant : Node, optional
        The law of each later column given some of the nodes, in place of `noise`; also held as a count.
    pilot : Pilot, optional
        The columns between the salient ones, which are then the only nodes, and the noise.
    keyed_as : tuple of Node
        Another factoring of the salient laws, which stands for their nodes in `laws_key`.

    Examples
    --------
    One salient column, a noisy copy of it, and 98 fair coins:

    >>> salient = Node(parents=(), laws=np.array([[0.8, 0.2], [0.3, 0.7]]))
    >>> copy = Node(parents=(0,), laws=np.array([[[0.9, 0.1], [0.1, 0.9]]] * 2))
    >>> model = Model(d=100, k=1, nodes=(salient, copy), noise=np.array([0.5, 0.5]))
    >>> model.marginal([1]).round(2).tolist()
    [[0.74, 0.26], [0.34, 0.66]]
    """

    d: int
    k: int
    nodes: tuple[Node, ...]
    noise: np.ndarray
    redundant: Node | None = None
    pilot: Pilot | None = None
    keyed_as: tuple[Node, ...] = ()

    def __post_init__(self) -> None:
        if self.k > self.d:
            raise InputError(f"k={self.k} is more than d={self.d}")

    @property
    def alphabet(self) -> int:
        return len(self.noise)

    @property
    def iid_noise(self) -> bool:
        """Whether every column outside the salient set is iid noise."""
        return len(self.nodes) == self.k and self.redundant is None and self.pilot is None

    @property
    def pilot_columns(self) -> int:
        """How many columns are copied from the pilot."""
        return min(self.pilot.width, self.d - self.k) if self.pilot else 0

    @cached_property
    def accepted(self) -> np.ndarray:
        """For each salient column, those that count as it in a trial. Short rows repeat its own number."""
        stands_for = np.array(self.pilot.accepted[: self.pilot_columns] if self.pilot else (), int)
        accepted = np.arange(self.k)[:, None].repeat(1 + np.bincount(stands_for).max(initial=0), axis=1)
        for column in np.unique(stands_for):
            stand_ins = self.k + np.flatnonzero(stands_for == column)
            accepted[column, 1 : 1 + len(stand_ins)] = stand_ins
        return accepted

    @property
    def all_nodes(self) -> tuple[Node, ...]:
        """`nodes`, and then `redundant` if there is one."""
        return (*self.nodes, self.redundant) if self.redundant else self.nodes

    @cached_property
    def independent_salient(self) -> bool:
        """Whether no salient node has a parent."""
        return not any(node.parents for node in self.nodes[: self.k])

    def drawn_as_counts(self, rows: int) -> bool:
        """Whether trials draw each column's counts and not its rows, as that is enough and is quicker."""
        fair_bits = self.alphabet == 2 and self.noise[0] == 0.5
        return self.k == 1 and self.iid_noise and self.alphabet <= 16 and rows > (512 if fair_bits else 64)

    @cached_property
    def salient(self) -> np.ndarray:
        """P_S and Q_S, as ``[class, *symbols]``."""
        return self.marginal(range(self.k))

    def marginal(self, columns: Sequence[int]) -> np.ndarray:
        """The joint law of `columns` under P and Q, as ``[class, *symbols]`` in the order given."""
        table_cells(self.alphabet, len(columns))
        needed = set(columns)
        stack = list(columns)
        while stack:
            fresh = set(self.node(stack.pop()).parents) - needed
            needed |= fresh
            stack.extend(fresh)
        # Variable elimination, children first. Axis -1 is the class.
        factors = [((-1, *self.node(c).parents, c), self.node(c).laws) for c in needed]
        for column in sorted(needed - set(columns), reverse=True):
            touching = [factor for factor in factors if column in factor[0]]
            factors = [factor for factor in factors if column not in factor[0]]
            kept = tuple(sorted({axis for axes, _ in touching for axis in axes} - {column}))
            factors.append((kept, _contract(touching, kept)))
        return _contract([((-1,), np.ones(2)), *factors], (-1, *columns))

    def node(self, column: int) -> Node:
        """The node of any column, noise included."""
        if column < len(self.nodes):
            return self.nodes[column]
        if column < self.k + self.pilot_columns:
            raise InputError(f"column {column} is copied from a pilot's rows, so it has no table of its own")
        return self.redundant or Node(parents=(), laws=np.stack([self.noise] * 2))

    @cached_property
    def laws_key(self) -> str:
        """A digest of everything but `d`, rounded so that machines agree on it."""
        nodes = self.keyed_as + self.all_nodes[len(self.keyed_as) :]
        laws = np.concatenate([self.noise, *(node.laws.ravel() for node in nodes)])
        graph = repr((self.k, self.alphabet, [node.parents for node in nodes]))
        if self.redundant:
            graph += ", the last repeated"
        if self.pilot:
            graph += f", then {self.pilot.digest}"
        return hashlib.sha256(graph.encode() + rounded(laws).tobytes()).hexdigest()[:32]


def rounded(values: np.ndarray, bits: int = 40) -> np.ndarray:
    """`values` to that many significant bits, which hides rounding error from a key."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(np.ldexp(mantissa, bits)), exponent - bits).astype("<f8")


def _contract(factors: list[tuple[tuple[int, ...], np.ndarray]], kept: tuple[int, ...]) -> np.ndarray:
    label = {axis: i for i, axis in enumerate({axis for axes, _ in factors for axis in axes})}
    operands = [part for axes, table in factors for part in (table, [label[axis] for axis in axes])]
    return np.einsum(*operands, [label[axis] for axis in kept])


def table_fits(alphabet: int, k: int) -> bool:
    """Whether a table on `k` columns is small enough to write out."""
    return k <= 64 and alphabet**k <= MAX_TABLE_CELLS


def table_cells(alphabet: int, k: int) -> int:
    """The size of a table on `k` columns, refused past the limit."""
    if not table_fits(alphabet, k):
        raise InputError(
            f"k={show(k)} columns of {alphabet} symbols make a table past the limit of {MAX_TABLE_CELLS} "
            "cells; lower k, or use family=product or tree with decoder=marginal, greedy or tree"
        )
    return alphabet**k


def as_law(name: str, values: ArrayLike) -> np.ndarray:
    """`values` as a flat probability table, or an InputError that says what is wrong with them."""
    law = np.asarray(values, dtype=float).ravel()
    if not (law >= 0).all():
        raise InputError(f"{name} has the negative or undefined entry {law[~(law >= 0)][0]:g}")
    if abs(law.sum() - 1) > SUM_TOLERANCE:
        raise InputError(f"{name} sums to {law.sum():.10g}, not 1")
    return law / law.sum() + 0.0


def table_model(p: ArrayLike, q: ArrayLike, noise: ArrayLike, *, d: int, k: int) -> Model:
    """The model with salient tables `p` and `q` and iid `noise` in the other columns.

    Parameters
    ----------
    p, q : array_like
        A**k probabilities each, in C order.
    noise : array_like
        The law of one noise column; its length is the alphabet size A.
    d, k : int
        The numbers of columns and of salient columns.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = table_model([0.4, 0.1, 0.1, 0.4], [0.25] * 4, [0.5, 0.5], d=1000, k=2)
    >>> model.salient[0].round(2).tolist()
    [[0.4, 0.1], [0.1, 0.4]]
    """
    noise_law = as_law("family.noise", noise)
    alphabet = len(noise_law)
    if not 2 <= alphabet <= 255:
        raise InputError(f"family.noise has length {alphabet}; it needs from 2 to 255 entries")
    cells = table_cells(alphabet, k)
    laws = {"family.p": as_law("family.p", p), "family.q": as_law("family.q", q)}
    for name, law in laws.items():
        if len(law) != cells:
            raise InputError(
                f"{name} has length {len(law)}, but k={k} columns of {alphabet} symbols need {cells} entries"
            )
    joint = np.stack(list(laws.values())).reshape(2, *[alphabet] * k)
    nodes = []
    for column in reversed(range(k)):
        parents = joint.sum(axis=-1, keepdims=True)
        given = np.divide(joint, parents, out=np.full_like(joint, 1 / alphabet), where=parents > 0)
        nodes.append(Node(parents=tuple(range(column)), laws=given))
        joint = parents[..., 0]
    return Model(d=d, k=k, nodes=tuple(reversed(nodes)), noise=noise_law)


def independent_model(p: np.ndarray, q: np.ndarray, noise: ArrayLike, *, d: int, k: int) -> Model:
    """The model with `k` independent salient columns that are all alike, and iid `noise` in the others.

    Parameters
    ----------
    p, q : ndarray
        The law of one salient column in each class.
    noise : array_like
        The law of one noise column.
    d, k : int
        The numbers of columns and of salient columns.

    Examples
    --------
    >>> model = independent_model(np.array([0.8, 0.2]), np.array([0.5, 0.5]), [0.5, 0.5], d=10**6, k=30)
    >>> model.marginal([29]).tolist()
    [[0.8, 0.2], [0.5, 0.5]]
    """
    if k > MAX_INDEPENDENT_COLUMNS:
        raise InputError(f"k={show(k)} is past the limit of {MAX_INDEPENDENT_COLUMNS} independent columns")
    one = table_model(p, q, noise, d=d, k=1)
    keyed_as: tuple[Node, ...] = ()
    if table_fits(one.alphabet, k):
        # The same laws written out as tables draw the same rows, so the two share their stored trials.
        keyed_as = table_model(reduce(np.kron, [p] * k), reduce(np.kron, [q] * k), noise, d=d, k=k).nodes
    return Model(d=d, k=k, nodes=one.nodes * k, noise=one.noise, keyed_as=keyed_as)


def checked_copy(model: Model, d: int) -> Model:
    """A user's model on `d` columns. It shares no array and no cache with theirs, which may be edited."""

    def copied(node: Node) -> Node:
        return Node(parents=tuple(node.parents), laws=np.array(node.laws, float))

    copy = replace(
        model,
        d=convert("d", d, Count),
        k=convert("k", model.k, Count),
        nodes=tuple(map(copied, model.nodes)),
        noise=np.array(model.noise, float),
        redundant=model.redundant and copied(model.redundant),
    )
    _check_network(copy)
    return copy


def _check_network(model: Model) -> None:
    """Refuse a model built by hand that is no Bayesian network, or whose classes differ outside S."""
    as_law("the noise", model.noise)
    if model.noise.ndim != 1 or not 2 <= model.alphabet <= 255:
        raise InputError(f"the noise has shape {model.noise.shape}; it needs from 2 to 255 entries in a row")
    if not model.k <= len(model.nodes) <= model.d:
        raise InputError(f"the model has {len(model.nodes)} nodes; it needs from k={model.k} to d={model.d}")
    for column, node in enumerate(model.all_nodes):
        shape = (2, *[model.alphabet] * (len(node.parents) + 1))
        if np.shape(node.laws) != shape or not all(0 <= parent < column for parent in node.parents):
            raise InputError(f"node {column} needs parents that come before it, and laws of shape {shape}")
        for law in node.laws.reshape(-1, model.alphabet):
            as_law(f"a law of node {column}", law)
        if column >= model.k and not np.array_equal(*node.laws):
            raise InputError(f"node {column} is not among the {model.k} salient ones, but its classes differ")


def log_law(law: np.ndarray) -> np.ndarray:
    """Logarithms of laws on the last axis, keeping the digits of an entry such as 1 - 1e-100."""
    likely = law > 0.5
    rest = np.where(likely, 0, law).sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(likely, np.log1p(-rest), np.log(law))


def entropy(law: np.ndarray) -> np.ndarray:
    """The entropy of laws on the last axis, in nats."""
    return -(law * np.where(law > 0, log_law(law), 0)).sum(axis=-1) + 0.0


def log_likelihood(counts: np.ndarray, law: np.ndarray) -> np.ndarray:
    """ln of the chance of one sequence with the symbol counts on the last axis."""
    return (counts * np.where(counts > 0, log_law(law), 0)).sum(axis=-1)
