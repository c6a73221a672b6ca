"""How often `salexp compare` covers the exact difference between esd and mld, and how narrowly."""

from collections.abc import Iterator

import numpy as np

import salexp
from salexp.estimators.base import TAIL
from salexp.estimators.intervals import clopper_pearson

SEEDS = range(300)
CELLS = [
    "n=2",
    "n=5",
    "n=10",
    "n=25 stop.max_trials=20000",
    "family=product family.alphabet=3 d=8 n=15",
    "family=product family.alphabet=3 d=8 n=40",
    "family=product family.alphabet=3 d=8 n=40 stop.max_errors=5",
    "family=product d=20 n=60",
    "family=product d=10 n=300 family.delta=0.1",
    "family=product d=10 n=200 stop.max_trials=100000",
]


def unpaired_width(errors_a: int, errors_b: int, trials: int) -> float:
    """Of Newcombe's interval, which joins the two rates' own as if they were independent."""
    (below_a, above_a), (below_b, above_b) = (
        np.subtract(clopper_pearson(errors, trials, TAIL), errors / trials) for errors in (errors_a, errors_b)
    )
    return float(np.hypot(below_a, above_b) + np.hypot(above_a, below_b))


def pairing() -> Iterator[str]:
    yield "| k = 1, and | esd | mld | discordant trials | covered | width over unpaired |"
    yield "|---|--:|--:|--:|--:|--:|"
    for cell in CELLS:
        keys = dict(word.split("=") for word in cell.split()) | {"k": 1, "decoder": ["esd", "mld"]}
        exact = salexp.run(keys, method="exact", bounds=False).set_index("decoder")["p_error"]
        pairs, truth = salexp.compare(keys, seed=SEEDS), exact["esd"] - exact["mld"]
        covered = ((pairs.ci_low <= truth) & (truth <= pairs.ci_high)).mean()
        unpaired = list(map(unpaired_width, pairs.errors_a, pairs.errors_b, pairs.trials, strict=True))
        width = (pairs.ci_high - pairs.ci_low).mean() / np.mean(unpaired)
        discordant = (pairs.only_a + pairs.only_b).mean()
        rates = f"{exact['esd']:.3g} | {exact['mld']:.3g}"
        yield f"| `{cell}` | {rates} | {discordant:.1f} | {covered:.1%} | {width:.2f} |"
