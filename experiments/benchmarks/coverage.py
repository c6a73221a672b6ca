"""How often the 95% intervals of importance sampling cover the truth. It takes some 15 minutes."""

from collections.abc import Iterator

import salexp

SEEDS = 200
TABLE = {"name": "table", "p": [0.8, 0.2], "q": [0.3, 0.7]}
# Family, k, n, d, the relative error to stop at, and the method that gives the truth.
CELLS = [
    *((TABLE, 1, n, d, 0.05, "exact") for n, d in ((500, 2), (200, 10), (500, 1000))),
    ("parity", 2, 310, 6, 0.1, "plain"),
    ("parity", 3, 410, 6, 0.1, "plain"),
    ("product", 2, 310, 6, 0.1, "plain"),
    ("product", 3, 400, 6, 0.1, "plain"),
    ("random", 2, 270, 6, 0.1, "plain"),
    ("random", 3, {"esd": 220, "mld": 150}, 6, 0.1, "plain"),
]


def coverage() -> Iterator[str]:
    yield "| family | k | n | d | decoder | truth | from | mean / truth | covered |"
    yield "|---|--:|--:|--:|---|--:|---|--:|--:|"
    for family, k, sizes, d, relative_error, method in CELLS:
        for decoder in ("esd", "mld"):
            n = sizes[decoder] if isinstance(sizes, dict) else sizes
            cell = {"family": family, "k": k, "n": n, "d": d, "decoder": decoder, "bounds": False}
            truth = salexp.run(
                cell, method=method, stop={"max_errors": 10_000, "max_trials": 10**10}
            ).p_error.item()
            runs = salexp.run(
                cell, method="importance", seed=range(SEEDS), stop={"relative_error": relative_error}
            )
            covered = ((runs.ci_low <= truth) & (truth <= runs.ci_high)).mean()
            row = (
                runs.family[0],
                k,
                n,
                d,
                decoder,
                f"{truth:.3g}",
                method,
                f"{runs.p_error.mean() / truth:.3f}",
                f"{covered:.1%}",
            )
            yield f"| {' | '.join(map(str, row))} |"
