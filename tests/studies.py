"""Made-up genetic studies: rows of genotypes, and whether each is a case."""

import numpy as np
import pandas as pd
from scipy.special import expit

import salexp


def snps(rng, rows, columns, frequency=0.3):
    return rng.binomial(2, frequency, (rows, columns)).astype(float)


def cases(rng, log_odds):
    return rng.random(len(log_odds)) < expit(log_odds)


def additive(rng, effects, rows=2000, columns=20):
    """The first columns have these log-odds an allele."""
    table = snps(rng, rows, columns)
    return table, cases(rng, (table[:, : len(effects)] - 0.6) @ effects)


def blanked(rng, table, share):
    return np.where(rng.random(table.shape) < share, np.nan, table)


def structured(rng, strata, columns, spread=0.2):
    """Allele frequencies that differ between the strata, which are the last column."""
    frequencies = rng.normal(0.35, spread, (strata.max() + 1, columns)).clip(0.02, 0.98)
    return np.column_stack([rng.binomial(2, frequencies[strata]), strata]).astype(float)


def decoded(table, is_case, *arguments, **options):
    return salexp.decode(table[is_case], table[~is_case], *arguments, **options)


def write(path, table, is_case):
    frame = pd.DataFrame(table).add_prefix("s")
    frame.assign(status=np.where(is_case, "case", "control")).to_csv(path, index=False, na_rep="NA")


def smoothed(p_values, permutations, rng):
    """Each p-value of a sequential test, lowered at random towards the next that it could have had."""
    enough = 5  # for under 50 permutations
    stopped = enough / np.arange(permutations, enough - 1, -1)
    possible = np.concatenate([np.arange(enough + 1) / (permutations + 1), stopped])
    assert np.isin(p_values, possible).all()
    return rng.uniform(possible[np.searchsorted(possible, p_values) - 1], p_values)
