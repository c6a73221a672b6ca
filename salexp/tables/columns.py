"""What kind of column each one is: a row id, a stray label, or a measurement."""

import re

import numpy as np

from salexp.tables.labels import LABEL_NAMES
from salexp.tables.names import ROW_NAMES, folded
from salexp.tables.table import Table

FEW_VALUES = 10  # so few may be all different by chance, or the steps of a scale
_MOST_WHOLE_SYMBOLS = 32
_NEARLY_ALL = 0.9
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(i?id|instance|name|row|sample|subject|patient)|((row|sample)[\W_]?)?index)|.*[a-z]I[Dd]"
)


class ColumnSummary:
    """The different values in each column of a table whose first `n_p` rows are P.

    Attributes
    ----------
    distinct, numbers, words
        For each column, how many different values it has, and how many of them are numbers and words.
    has_missing, has_fractions
        For each column, whether it has a missing value, and a number that is not whole.
    is_category
        For each column, whether its frame says that its values are symbols, whatever they look like.
    """

    def __init__(self, table: Table, n_p: int, ordered: np.ndarray, ends_run: np.ndarray) -> None:
        """`ordered` is [columns, rows] with each column sorted; `ends_run` marks each value's last cell."""
        self._table, self._n_p, self._ranks = table, n_p, ordered[ends_run]
        values, first_word = table.values, len(table.values.numbers)
        self.distinct = np.count_nonzero(ends_run, axis=1)
        self._starts = np.cumsum(self.distinct) - self.distinct
        self.numbers = np.add.reduceat(self._ranks < first_word, self._starts, dtype=int)
        self.has_missing = ordered[:, -1] == values.missing
        self.words = np.where(self.has_missing, self.distinct - 1, self.distinct) - self.numbers
        is_fraction = np.zeros(values.missing + 1, bool)
        is_fraction[:first_word] = values.numbers != np.floor(values.numbers)
        self.has_fractions = np.logical_or.reduceat(is_fraction[self._ranks], self._starts)
        self.is_category = table.has_type("category")

    def is_continuous(self, bins: int) -> np.ndarray:
        """Fractions are measurements unless they are a few steps that repeat; whole numbers only if many."""
        rows = len(self._table.cells)
        most_fractions = min(FEW_VALUES, rows // 2)
        most_whole = min(_MOST_WHOLE_SYMBOLS, max(FEW_VALUES, _NEARLY_ALL * rows))
        most = np.maximum(bins, np.where(self.has_fractions, most_fractions, most_whole))
        return (self.numbers > most) & ~self.is_category

    def has_case_twins(self) -> np.ndarray:
        """For each column, whether two of its words differ only in letter case."""
        values, has_twins = self._table.values, np.zeros(len(self.words), bool)
        if len(set(map(str.casefold, values.words))) < len(values.words):
            for column in np.flatnonzero(self.words > 1):
                own = self._ranks[self._starts[column] + self.numbers[column] :][: self.words[column]]
                has_twins[column] = len({values.show(rank).casefold() for rank in own.tolist()}) < len(own)
        return has_twins

    def row_ids(self) -> list[int]:
        """Columns that name rows. Each class is judged alone, since two files may both count from 1."""
        table, rows = self._table, len(self._table.cells)
        ids = [table.names.index(ROW_NAMES)] if ROW_NAMES in table.names else []
        is_text, is_time = (self.words > self.numbers) | self.is_category, table.has_type("date", "span")
        for column in self._varied():
            is_named = _ID_NAME.fullmatch(table.names[column])
            if is_time[column] or (not is_named and self.distinct[column] <= FEW_VALUES):
                continue
            parts = self._classes(column)
            if sum(len(np.unique(part)) for part in parts) < _NEARLY_ALL * rows:
                continue
            if is_named or is_text[column] or self._is_serial(parts):
                ids.append(column)
        return ids

    def is_sorted(self) -> np.ndarray:
        """For each column, whether its whole numbers rise or fall down each class, as ids with gaps may."""
        is_sorted = np.zeros(len(self.distinct), bool)
        for column in self._varied():
            is_sorted[column] = self.numbers[column] > FEW_VALUES and self._steps(self._classes(column)).all()
        return is_sorted

    def stray_labels(self) -> list[int]:
        """Label columns that stayed behind when a table was split into its two classes."""
        names = self._table.names
        if LABEL_NAMES.isdisjoint(map(str.lower, names)) or len(names) == 1:
            return []
        named = [at for at in np.flatnonzero(self.distinct == 2) if folded(names[at]) in LABEL_NAMES - {"y"}]
        return [int(column) for column in named if not any(map(np.ptp, self._classes(column)))]

    def _classes(self, column: int | np.integer) -> list[np.ndarray]:
        return np.split(self._table.cells[:, column], [self._n_p])

    def _varied(self) -> list[int]:
        """The columns with enough different values to name each row of a class, unless they are fractions."""
        larger = max(self._n_p, len(self._table.cells) - self._n_p)
        is_measured = self.has_fractions & (self.numbers > self.words) & ~self.is_category
        return np.flatnonzero((self.distinct >= max(2, _NEARLY_ALL * larger)) & ~is_measured).tolist()

    def _steps(self, parts: list[np.ndarray]) -> np.ndarray:
        """From each number of a class to its next, the way that they mostly go; 0 for a step back."""
        numbers = self._table.values.numbers
        steps = np.concatenate([np.diff(numbers[part[part < len(numbers)]]) for part in parts])
        return np.maximum(steps * np.sign(np.sign(steps).sum()), 0)

    def _is_serial(self, parts: list[np.ndarray]) -> bool:
        """Whether whole numbers count the rows, all together or class by class.

        A table may be sorted by a measurement, but that would not step evenly, or often by 1 and never by 0.
        """
        steps, numbers = self._steps(parts), self._table.values.numbers
        if not (steps.size and steps.all()):
            return False
        ranks = np.unique(np.concatenate(parts))
        together = np.diff(numbers[ranks[ranks < len(numbers)]])
        return any(np.ptp(own) == 0 or np.count_nonzero(own == 1) >= FEW_VALUES for own in (steps, together))
