"""Long lines of one-character cells, as in genotype files, handled without an object for each cell."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# A character's number is its index among a file's spellings, which therefore start with these.
ONE_CHARACTER = tuple(map(chr, range(128)))
_SHORTEST_LINE = 1000
_LEAST_SHARE = 0.8


class WideRow(Sequence[str]):
    """The cells of a line, cut out only when asked for."""

    def __init__(self, line: str, codes: np.ndarray, starts: np.ndarray, others: np.ndarray) -> None:
        self._line, self._codes, self._starts, self._others = line, codes, starts, others

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        return self._line[self._starts[at] : self._starts[at + 1] - 1]

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, list) and len(other) == len(self) and all(map(str.__eq__, self, other))

    def indices(self, spellings: Mapping[str, int]) -> bytes:
        """Each cell's index among `spellings`, as unsigned ints."""
        indices = self._codes.take(self._starts[:-1], mode="clip").astype(np.uintc)
        spans = zip(self._starts[self._others].tolist(), self._starts[self._others + 1].tolist(), strict=True)
        indices[self._others] = [spellings[self._line[start : end - 1]] for start, end in spans]
        return indices.tobytes()


def wide_row(line: str, separator: str) -> WideRow | None:
    """The row of a long line that has no quotes and mostly one-character cells; otherwise None."""
    if len(line) < _SHORTEST_LINE or '"' in line or not (line + separator).isascii():
        return None
    line = line.removesuffix("\n")
    codes = np.frombuffer(line.encode(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(codes == ord(separator)) + 1, [len(line) + 1]])
    steps = np.diff(starts)
    others = np.flatnonzero(steps != 2)
    # A run of spaces is one separator, and leaves no empty cells.
    if len(others) > (1 - _LEAST_SHARE) * len(steps) or (separator == " " and (steps[others] == 1).any()):
        return None
    return WideRow(line, codes, starts, others)
