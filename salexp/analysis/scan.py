"""The whole search at a glance: the evidence for every column alone, and for the leading sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from salexp.analysis.packing import PackedData
from salexp.analysis.support import Part, evidence_of
from salexp.decoders.compiled.exhaustive import largest_alphabets, single_merits
from salexp.decoders.compiled.judges import significance_for
from salexp.decoders.compiled.margins import margins_for
from salexp.kernels.lanes import lane_array
from salexp.tables.dataset import Dataset


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    """Evidence is -ln of the p-value of the columns' test, before any adjustment for the search."""

    alone: np.ndarray  # of each column
    sets: dict[Part, float]  # of the leading sets, which have one size
    alpha: float  # what each size of set has of the level

    def level(self, size: int) -> float:
        """The evidence from which a set of that size passes Bonferroni's test."""
        return math.log(math.comb(len(self.alone), size)) - math.log(self.alpha)


def scan_of(data: Dataset, planes: PackedData, sets: Sequence[tuple[Part, Part]], alpha: float) -> Scan:
    """`sets` holds each leading set, and the columns that it is tested given."""
    sample, given = planes.sample, int(data.strata.max()) + 1
    cells = given * largest_alphabets(sample, 1)[0]
    judge = significance_for(margins_for(1, cells, planes.has_missing, False), given, len(data.strata))
    merits = np.empty(len(planes.order))
    single_merits(
        judge, sample, lane_array(2 * cells), np.zeros(0, np.int64), lane_array(1, np.float32), merits
    )
    return Scan(
        alone=merits[np.argsort(planes.order)],
        sets={own: evidence_of(data, own, others, data.in_p) for own, others in sets},
        alpha=alpha,
    )
