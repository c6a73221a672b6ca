"""What one decoding costs, from its sizes alone, and the limits on that."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from salexp._util.parameters import show
from salexp.errors import InputError

MAX_CANDIDATES = 10**11
MAX_BYTES = 2 << 30
BYTES_PER_WORD_OF_LANES = 256
# When pairs may be counted by adding rows, and the tile for that, which suits the second level of cache.
FEWEST_COLUMNS_TURNED, MOST_WORDS_TURNED, TURNED_BYTES = 32, 1 << 15, 1 << 19


class SearchSize(NamedTuple):
    """A search for `k` of `d` columns. `rows` counts both classes, and is 0 where only counts are held."""

    alphabet: int
    d: int
    k: int
    rows: int
    most_sets: int = MAX_CANDIDATES  # a search of more is refused

    @property
    def words(self) -> int:
        """The 32-bit words in one bit plane."""
        return self.rows // 32 + 2

    @property
    def unpacked_column_bytes(self) -> int:
        """The memory to turn one column's bits into wide integers or text."""
        return self.rows * (self.alphabet * 5 // 4 + 10)


@dataclass(frozen=True, kw_only=True)
class Work:
    """What a decoder does in one search. Its time and memory follow from this."""

    size: SearchSize
    tables: int  # how many it scores
    counted_columns: int = 1  # of a table, by popcounts; the others split the rows into strata
    strata: int = 1
    readings: int = 1  # how often scoring reads each cell
    idle_lanes: float = 32  # in a pass over the columns
    copies: int = 1  # of the sample, whole or split
    bytes_per_column: int = 16  # beside those copies
    spare_bytes: int = 0  # room for more strata than most searches need

    @property
    def seconds(self) -> float:
        """A rough time on one core. It never reads a clock, so budgets based on it are reproducible."""
        idling = 1 + self.idle_lanes / self.size.d
        return self.tables * idling * self.table_seconds(self.size.words + self.strata)

    def table_seconds(self, words: float) -> float:
        """The time to count and score one table, if a plane has that many words."""
        alphabet = self.size.alphabet
        cells = self.strata * alphabet**self.counted_columns * self.readings
        return 1e-9 * (0.17 * cells + 0.014 * words * (alphabet - 1) ** self.counted_columns)

    def bytes(self, across_trials: bool = False) -> int:
        """The memory for one data set or, across trials, for 64."""
        size, cells = self.size, self.strata * self.size.alphabet**self.counted_columns
        blocks = size.d if across_trials else size.d // 64 + 1
        words = (size.words * self.strata if across_trials else size.words) + 2 * self.strata
        planes = (blocks * (size.alphabet - 1) + 1) * words * self.copies
        tables = 2 * (blocks * size.alphabet * self.strata + 2 * cells)
        if self.counted_columns == 2:
            tables += self.strata * stratum_counting_rows(size, blocks)
            tables += 0 if across_trials else _turned_rows(size)
        weights = 72 * self.readings * cells
        beside = weights + size.d * self.bytes_per_column + self.spare_bytes
        return (planes + tables) * BYTES_PER_WORD_OF_LANES + beside


def stratum_counting_rows(size: SearchSize, blocks: int) -> int:
    """For each stratum: the sums of each plane's folds, and the counts of a second left column."""
    return 4 * blocks * (size.alphabet - 1) + 2 * size.alphabet**2 + 8 * size.alphabet


def _turned_rows(size: SearchSize) -> int:
    """For adding rows: at least two bands of 8 planes, or those of one block; and the lists."""
    is_turned = size.d >= FEWEST_COLUMNS_TURNED and size.words <= MOST_WORDS_TURNED
    return max(size.words * (size.alphabet + 16), TURNED_BYTES // BYTES_PER_WORD_OF_LANES) if is_turned else 0


def check_candidates(decoder: str, work: Work, way_out: str) -> None:
    if work.tables > work.size.most_sets:
        raise InputError(
            f"{decoder} would score {Decimal(work.tables):.2e} sets at d={show(work.size.d)}, "
            f"k={work.size.k}, past the limit of {work.size.most_sets:.0e}; {way_out}"
        )


def check_memory(needed: int, what: str, way_out: str) -> None:
    if needed > MAX_BYTES:
        raise InputError(
            f"{what} need {needed / 2**30:.3g} GiB for each worker, past the limit of "
            f"{MAX_BYTES >> 30} GiB; {way_out}"
        )


def round_budget(trials: float, least: int, most: int) -> int:
    """The largest of 1, 2, 5, 10, 20, … that is at most `trials`, kept between `least` and `most`."""
    trials = min(max(trials, least), most)
    power = 10 ** (len(str(int(trials))) - 1)
    return max(step * power for step in (1, 2, 5) if step * power <= trials)
