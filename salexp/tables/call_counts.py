"""Counting the calls of a .bed from its bits as they are stored, which is far quicker than reading each."""

from collections.abc import Sequence

import numpy as np

from salexp.tables.bed import BedFile
from salexp.tables.calls import MISSING_CALL
from salexp.tables.dataset import column_slices
from salexp.tables.filters import Filters


def count_calls(
    bed: BedFile, classes: Sequence[np.ndarray], is_open: np.ndarray, filters: Filters, is_exempt: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``counts[class, call, SNP]``; what `filters` fails; and each person's missing calls among the rest."""
    places = 32 * -(-bed.people // 32)
    masks = [_low_bits(rows, places) for rows in classes]
    counts = np.zeros((len(classes), MISSING_CALL + 1, bed.snps), np.int32)
    fails, gaps = np.zeros((2, bed.snps), bool), np.zeros((places // 4, 4), int)
    for part in column_slices(bed.people, bed.snps):
        low = bed.bits(part)
        high = low >> np.uint64(1)
        missing = low & ~high
        for call, bits in ((0, low & high), (1, high & ~low), (MISSING_CALL, missing)):
            for side, mask in enumerate(masks):
                counts[side, call, part] = np.bitwise_count(bits & mask).sum(axis=1, dtype=np.int32)
        counts[:, 2, part] = [[len(rows)] for rows in classes] - counts[:, :, part].sum(axis=1)
        fails[:, part] = filters.failing(counts[:, :, part].sum(axis=0)) & ~is_exempt[part]
        kept = missing[is_open[part] & ~fails[:, part].any(axis=0)].astype("<u8", copy=False).view(np.uint8)
        for place in range(4):
            gaps[:, place] += ((kept & (1 << 2 * place)) != 0).sum(
                axis=0, dtype=np.min_scalar_type(len(kept))
            )
    return counts, fails, gaps.ravel()


def _low_bits(rows: np.ndarray, places: int) -> np.ndarray:
    """Words in which the low bit of each of those people is set."""
    bits = np.zeros(2 * places, bool)
    bits[2 * rows] = True
    return np.packbits(bits, bitorder="little").view("<u8")
