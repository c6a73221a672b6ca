"""The built-in families. Each is a function whose keywords are its `family.*` keys.

The default of `k` is what a study uses when it names none; None means that the tables decide.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Annotated, Literal

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import log_softmax

from salexp._util.defaults import configured
from salexp._util.parameters import Alphabet, Count, Fraction, Numbers, Positive, Seed, Within, convert, show
from salexp.errors import InputError
from salexp.models.model import Model, Node, as_law, entropy, independent_model, table_cells, table_model

MAX_TREE_COLUMNS = 100_000


@configured("family/table")
def table(d: int, k: int | None = None, *, p: Numbers | None, q: Numbers | None, noise: Numbers) -> Model:
    """The user's tables; or independent columns, 98% the first symbol under P and the last under Q."""
    alphabet = max(len(noise), 2)
    if p is None and q is None:
        column = np.array([0.98, *[0.02 / (alphabet - 1)] * (alphabet - 1)])
        return independent_model(column, column[::-1], noise, d=d, k=k or 1)
    if p is None or q is None:
        raise InputError(f"family.{'q' if p is None else 'p'} needs family.{'p' if p is None else 'q'} too")
    return table_model(p, q, noise, d=d, k=k or _columns_of(p, alphabet))


@configured("family/parity")
def parity(d: int, k: int = 2, *, delta: Fraction, alphabet: Alphabet) -> Model:
    """Q_S is uniform; P_S moves `delta` of its mass to the cells whose symbols sum to 0 mod A."""
    cells = table_cells(alphabet, k)
    even = np.indices([alphabet] * k).sum(axis=0).ravel() % alphabet == 0
    p = (1 - delta) / cells + delta * even / even.sum()
    return table_model(p, _uniform(cells), _uniform(alphabet), d=d, k=k)


@configured("family/product")
def product(d: int, k: int = 2, *, delta: Fraction, alphabet: Alphabet) -> Model:
    """Independent salient columns, uniform under Q; P moves `delta` of each one's mass to symbol 0."""
    column = (1 - delta) * _uniform(alphabet) + delta * (np.arange(alphabet) == 0)
    return independent_model(column, _uniform(alphabet), _uniform(alphabet), d=d, k=k)


@configured("family/random")
def random(
    d: int, k: int = 2, *, L: Annotated[float, Within(0, 100)], seed: Seed, alphabet: Alphabet
) -> Model:
    """Tables drawn from `seed`, scaled so that the largest |ln P_S/Q_S| is `L`."""
    base, tilt = np.random.default_rng(seed).uniform(-0.5, 0.5, (2, table_cells(alphabet, k)))
    tilt = (tilt - tilt.mean()) / np.ptp(tilt)

    def logs(scale: float) -> np.ndarray:
        return log_softmax([base + scale * tilt / 2, base - scale * tilt / 2], axis=1)

    scale = brentq(lambda s: np.abs(np.subtract(*logs(s))).max() - L, 0, 2 * L + 1, xtol=1e-14)
    p, q = np.exp(logs(scale))
    return table_model(p, q, _uniform(alphabet), d=d, k=k)


@configured("family/proxy")
def proxy(
    d: int,
    k: int = 2,
    *,
    delta: Fraction,
    copies: Annotated[int, Within(0, 1000)],
    flip: Fraction,
    alphabet: Alphabet,
) -> Model:
    """`product`, where `copies` other columns copy the salient ones in turn, wrongly with chance `flip`."""
    base = product(d, k, delta=delta, alphabet=alphabet)
    if k + copies > d > k:
        raise InputError(f"family.copies={copies} and k={k} need at least {k + copies} columns, but d={d}")
    laws = _channels(flip, flip, alphabet)
    return replace(
        base, nodes=base.nodes + tuple(Node(parents=(i % k,), laws=laws) for i in range(min(copies, d - k)))
    )


@configured("family/sparse")
def sparse(
    d: int, k: int | None = None, *, M: Positive, p: Numbers | None, q: Numbers | None, alphabet: Alphabet
) -> Model:
    """Any salient tables, with noise so rare that (d - k)·H(noise) = M·k.

    Without tables the salient columns are independent, 80% not symbol 0 under P and 30% under Q.
    """

    def rare(mass: float) -> np.ndarray:
        return np.array([1 - mass, *[mass / (alphabet - 1)] * (alphabet - 1)])

    if p is None and q is None:
        base = independent_model(rare(0.8), rare(0.3), _uniform(alphabet), d=d, k=k or 1)
    else:
        base = table(d, k, p=p, q=q, noise=tuple(_uniform(alphabet)))
    if d == base.k:
        return base
    wanted, most = M * base.k / (d - base.k), math.log(alphabet)
    if not 1e-303 < wanted <= most:
        raise InputError(
            f"family.M={M:g} at d={show(d)}, k={base.k} asks for {wanted:.3g} nats in each noise column; "
            f"it must be between 1e-303 and ln {alphabet} = {most:.3g}"
        )
    uniform = math.log(1 - 1 / alphabet)

    def excess(log_mass: float) -> float:
        return math.log(entropy(rare(math.exp(log_mass))) / wanted)

    log_mass = brentq(excess, -707, uniform, xtol=1e-14) if excess(uniform) > 0 else uniform
    return replace(base, noise=rare(math.exp(log_mass)))


@configured("family/redundant")
def redundant(d: int, k: int = 1, *, p: Numbers, q: Numbers, shows: Numbers, flip: Fraction) -> Model:
    """Independent salient columns, each with laws `p` and `q`; all others are processed copies of the first.

    Where it has symbol a, a copy shows ``shows[a]``, or with chance `flip` any other symbol.
    """
    alphabet = len(shows)
    if not (len(p) == len(q) == alphabet and 2 <= alphabet <= 255):
        raise InputError(
            f"family.p, family.q and family.shows have lengths {len(p)}, {len(q)} and {alphabet}; "
            "each needs one entry for each of 2 to 255 symbols"
        )
    symbols = [convert("family.shows", symbol, Annotated[int, Within(0, alphabet - 1)]) for symbol in shows]
    base = independent_model(as_law("family.p", p), as_law("family.q", q), _uniform(alphabet), d=d, k=k)
    return replace(base, redundant=Node(parents=(0,), laws=_channels(flip, flip, alphabet)[:, symbols]))


@configured("family/tree")
def tree(
    d: int,
    k: int = 3,
    *,
    shape: Literal["chain", "star", "random"],
    flip: Fraction,
    flip_p: Fraction,
    flip_q: Fraction,
    seed: Seed,
    alphabet: Alphabet,
) -> Model:
    """Markov on one tree. An edge changes the symbol with chance `flip`; inside S, `flip_p` or `flip_q`."""
    if d > MAX_TREE_COLUMNS:
        raise InputError(f"d={show(d)} is past the limit of {MAX_TREE_COLUMNS} columns for family=tree")
    later = np.arange(1, d)
    if shape == "chain":
        # S lies in the middle: the second half of the other columns hangs from its first.
        parents = np.where(later == k + (d - k + 1) // 2, 0, later - 1)
    elif shape == "star":
        parents = np.zeros_like(later)
    else:
        parents = (np.random.default_rng(seed).random(d - 1) * later).astype(int)
    inside, outside = _channels(flip_p, flip_q, alphabet), _channels(flip, flip, alphabet)
    root = Node(parents=(), laws=np.stack([_uniform(alphabet)] * 2))
    edges = (
        Node(parents=(parent,), laws=inside if i < k else outside)
        for i, parent in enumerate(parents.tolist(), 1)
    )
    return Model(d=d, k=k, nodes=(root, *edges), noise=_uniform(alphabet))


@configured("family/penetrance")
def penetrance(
    d: int, k: Count | None = None, *, penetrance: Numbers, maf: Numbers, noise_maf: Fraction | None
) -> Model:
    """Cases (P) and controls (Q) at loci in Hardy-Weinberg equilibrium; a symbol counts minor alleles.

    `maf` has one frequency, or one for each locus. Null SNPs have `noise_maf`, by default the mean of `maf`.
    """
    k = k or _columns_of(penetrance, 3)
    if len(penetrance) != table_cells(3, k):
        raise InputError(
            f"family.penetrance has length {len(penetrance)}, but k={k} loci need {3**k} entries, "
            "in brackets: commas alone sweep"
        )
    if len(maf) not in (1, k):
        raise InputError(f"family.maf has length {len(maf)}; give one frequency, or one for each of {k} loci")
    for name, values in (("family.penetrance", penetrance), ("family.maf", maf)):
        for value in values:
            convert(name, value, Fraction)
    genotypes = reduce(np.kron, [_hardy_weinberg(f) for f in np.broadcast_to(maf, k)])
    cases, controls = genotypes * np.array(penetrance), genotypes * (1 - np.array(penetrance))
    if not (cases.any() and controls.any()):
        raise InputError(f"family.penetrance={show(penetrance)} leaves no cases or no controls")
    noise = _hardy_weinberg(float(np.mean(maf)) if noise_maf is None else noise_maf)
    return table_model(cases / cases.sum(), controls / controls.sum(), noise, d=d, k=k)


FAMILIES: dict[str, Callable[..., Model]] = {
    family.__name__: family
    for family in (table, parity, product, random, proxy, sparse, redundant, tree, penetrance)  # type: ignore[attr-defined,misc]
}


def _uniform(size: int) -> np.ndarray:
    return np.full(size, 1 / size)


def _columns_of(flat_table: Numbers, alphabet: int) -> int:
    return max(1, round(math.log(max(len(flat_table), 1), alphabet)))


def _channels(flip_p: float, flip_q: float, alphabet: int) -> np.ndarray:
    same = np.eye(alphabet, dtype=bool)
    return np.stack([np.where(same, 1 - flip, flip / (alphabet - 1)) for flip in (flip_p, flip_q)])


def _hardy_weinberg(frequency: float) -> np.ndarray:
    return np.array([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])
