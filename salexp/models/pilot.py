"""Columns that are copied from the rows of a pilot study, and so keep their dependence."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Pilot:
    """The law of the columns that follow S, given its cell. It is the same in both classes.

    A row takes its linked columns from one donor that has its salient cell, and its unlinked ones from
    another, drawn from all. A model with too few columns for them all keeps the leading ones.

    Parameters
    ----------
    linked : ndarray
        As uint8 ``[donor, column]``, the donors sorted by cell.
    first_donor : ndarray
        Of each salient cell in C order, and one past the end. Every cell that can occur has a donor.
    unlinked : ndarray
        As uint8 ``[donor, column]``.
    stands_for : tuple of int
        For each of the leading linked columns, the salient one of which it is a stand-in.
    accepts_stand_ins : bool
        Whether a stand-in counts as its salient column in a trial.
    obstacle : str, optional
        In words, what makes finding S exactly hopeless.

    Examples
    --------
    A copy of the one salient column, and a fair coin:

    >>> bits = np.array([[0], [1]], np.uint8)
    >>> Pilot(linked=bits, first_donor=np.arange(3), unlinked=bits).width
    2
    """

    linked: np.ndarray
    first_donor: np.ndarray
    unlinked: np.ndarray
    stands_for: tuple[int, ...] = ()
    accepts_stand_ins: bool = False
    obstacle: str | None = None

    @property
    def width(self) -> int:
        return self.linked.shape[1] + self.unlinked.shape[1]

    def leading(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """`linked` and `unlinked`, cut to that many columns in all."""
        return self.linked[:, :columns], self.unlinked[:, : max(columns - self.linked.shape[1], 0)]

    @property
    def accepted(self) -> tuple[int, ...]:
        """`stands_for`, if stand-ins count."""
        return self.stands_for if self.accepts_stand_ins else ()

    @cached_property
    def digest(self) -> str:
        """Of everything that decides a trial's rows and its outcome."""
        shapes = self.linked.shape, self.unlinked.shape, self.first_donor.tolist(), self.accepted
        content = repr(shapes).encode() + self.linked.tobytes() + self.unlinked.tobytes()
        return hashlib.sha256(content).hexdigest()
