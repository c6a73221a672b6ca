"""SNPs on X and Y show a person's sex, and so tell apart any classes that differ in it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from salexp.tables.dataset import Dataset
from salexp.tables.names import counted

_LAST_HUMAN_CODE = 26  # up to which 23 is X and 24 is Y
_CHI_SQUARE = 10.83  # p = 0.001, short of which a mere sign of sex cannot pass a search's test


def on_sex_chromosomes(chromosomes: Sequence[str]) -> np.ndarray:
    """For each SNP, whether it lies on X or Y.

    Examples
    --------
    >>> on_sex_chromosomes(["1", "chrX", "24", "XY"]).tolist(), on_sex_chromosomes(["23", "29"]).tolist()
    ([False, True, True, False], [False, False])
    """
    bare = {name: name.lower().removeprefix("chr") for name in set(chromosomes)}
    is_numbered_further = any(own.isdecimal() and int(own) > _LAST_HUMAN_CODE for own in bare.values())
    codes = {"x", "y"} if is_numbered_further else {"x", "y", "23", "24"}
    names = {name for name, own in bare.items() if own in codes}
    return np.fromiter(map(names.__contains__, chromosomes), bool, len(chromosomes))


def sex_note(classes: Dataset, sexes: Sequence[str], snps: int) -> tuple[bool, str | None]:
    """Whether to leave out that many SNPs on X and Y, and what to say. `sexes` has one for each person."""
    if not snps:
        return False, None
    own = np.array(sexes)[np.vstack([classes.p, classes.q])[:, 0]]
    what = f"{counted(snps, 'SNP')} on X and Y"
    if not (is_known := own != "").any():
        return False, f"no sex is known, so the {what} may show only that the classes differ in it"
    in_p = np.arange(len(own)) < len(classes.p)
    is_commoner = own == Counter(own[is_known]).most_common(1)[0][0]
    # Cochran, Mantel and Haenszel's test, within the strata that are given.
    rows, of_p, of_sex, both = (
        np.bincount(classes.strata, is_known & counted_rows)
        for counted_rows in (True, in_p, is_commoner, in_p & is_commoner)
    )
    excess = np.sum(both - of_p * of_sex / rows.clip(1))
    variance = np.sum(of_p * (rows - of_p) * of_sex * (rows - of_sex) / (rows**2 * (rows - 1)).clip(1))
    if excess**2 <= _CHI_SQUARE * variance + 1e-9:
        return False, None
    return True, f"left out {what}, which would show that the classes differ in sex; test them with given=SEX"
