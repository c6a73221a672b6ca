"""A data set as bit planes."""

from typing import NamedTuple

import numpy as np

from salexp.kernels.lanes import LANES
from salexp.kernels.packed import Packed, blank_for, fill_blocks, pack
from salexp.tables.dataset import Dataset, column_slices


class PackedData(NamedTuple):
    sample: Packed
    order: np.ndarray  # the column of the data at each packed position
    has_missing: bool  # the last symbol of every column stands for a missing value


def packed(data: Dataset, kinds: np.ndarray | int = 0) -> PackedData:
    """Columns of different `kinds` never share a block. A .bed is read a few blocks at a time."""
    has_missing = bool(data.has_missing.any())
    alphabets = data.observed + has_missing
    if isinstance(data.p, np.ndarray) and isinstance(data.q, np.ndarray):
        return PackedData(*pack(data.p, data.q, alphabets, kinds, data.strata), has_missing)
    sample, order, rows = blank_for(len(data.p), len(data.q), alphabets, kinds, data.strata)
    blocks = len(sample.first_plane) - 1
    for part in column_slices(len(rows), blocks * LANES):
        first, end = part.start // LANES, min(part.stop // LANES, blocks)
        codes = data.codes(order[sample.first_column[first] : sample.first_column[end]])
        fill_blocks(sample, first, end, codes, rows)
    return PackedData(sample, order, has_missing)
