"""`method=conditional`, with its defaults, against plain trials. It takes some 10 minutes."""

from collections.abc import Iterator
from itertools import product

import salexp

ERRORS = 1000
ALL = ("mld", "esd", "esd_sym")
THREE_LOCI = [0.2 if sum(genotypes) % 2 else 0.05 for genotypes in product(range(3), repeat=3)]
# Family, its keys, k, d, n, ratio and decoders.
CELLS = [
    ("parity", {}, 2, 100, 70, 1, ALL),
    ("parity", {}, 2, 1000, 320, 1, ALL),
    ("parity", {}, 2, 300, 280, 2, ALL),
    ("parity", {"alphabet": 3, "delta": 0.4}, 2, 200, 280, 1, ALL),
    ("parity", {}, 3, 100, 440, 1, ALL),
    ("parity", {}, 3, 100, 170, 2, ALL),
    ("product", {"delta": 0.4}, 2, 300, 400, 1, ALL),
    ("product", {}, 3, 100, 220, 2, ALL),
    ("random", {"L": 1.5}, 2, 500, 140, 2, ALL),
    ("random", {"seed": 2}, 3, 100, 170, 1, ALL),
    ("penetrance", {"maf": [0.5]}, 2, 200, 200, 1, ["mld"]),
    ("penetrance", {"maf": [0.25]}, 2, 1000, 110, 2, ["mld"]),
    ("penetrance", {"maf": [0.1]}, 2, 200, 200, 1, ["mld"]),
    ("penetrance", {"maf": [0.1]}, 2, 1000, 70, 2, ["mld"]),
    ("penetrance", {"maf": [0.1], "penetrance": THREE_LOCI}, 3, 100, 180, 1, ["mld"]),
    ("penetrance", {"maf": [0.3], "penetrance": THREE_LOCI}, 3, 100, 110, 2, ["mld"]),
]


def approximation() -> Iterator[str]:
    yield "| family | k | d | n | ratio | decoder | simulated | `p_error` | `ci_low` | `ci_high` | off by |"
    yield "|---|--:|--:|--:|--:|---|--:|--:|--:|--:|--:|"
    for family, keys, k, d, n, ratio, decoders in CELLS:
        name = " ".join([family, *(f"{key}={value}" for key, value in keys.items() if key != "penetrance")])
        cell = {"family": {"name": family, **keys}, "k": k, "d": d, "n": n, "ratio": ratio, "bounds": False}
        for decoder in decoders:
            stop = {"max_errors": ERRORS, "max_trials": 10**7}
            truth = salexp.run(cell, decoder=decoder, stop=stop).p_error.item()
            found = salexp.run(cell, decoder=decoder, method="conditional").iloc[0]
            rates = (f"{rate:.3g}" for rate in (truth, found.p_error, found.ci_low, found.ci_high))
            row = (name, k, d, n, ratio, decoder, *rates, f"{found.p_error / truth - 1:+.0%}")
            yield f"| {' | '.join(map(str, row))} |"
