"""Shards: the shares of a study's cells that separate runs take."""

import re
from typing import NamedTuple, Self

from salexp.errors import InputError
from salexp.estimators.cell import Cell


class Shards(NamedTuple):
    """Some of `total` shares, numbered from 1."""

    numbers: frozenset[int]
    total: int

    @classmethod
    def of(cls, text: str | None) -> Self:
        """From `3/20` or `1,3/20`; from None, the whole study."""
        if text is None:
            return cls(numbers=frozenset([1]), total=1)
        if match := re.fullmatch(r"(\d{1,6}(?:,\d{1,6})*)/(\d{1,6})", text):
            shards = cls(numbers=frozenset(map(int, match[1].split(","))), total=int(match[2]))
            if all(1 <= number <= shards.total for number in shards.numbers):
                return shards
        raise InputError(f"shard={text} must be I/N with I from 1 to N, as in shard=3/20")

    def __str__(self) -> str:
        return f"{','.join(map(str, sorted(self.numbers)))}/{self.total}"

    @property
    def missing(self) -> list[int]:
        return [number for number in range(1, self.total + 1) if number not in self.numbers]

    def select(self, cells: list[Cell]) -> list[Cell]:
        # Keys are hashes, so their order spreads cheap and costly cells evenly.
        keys = sorted({cell.key for cell in cells})
        own = {key for number in self.numbers for key in keys[number - 1 :: self.total]}
        return [cell for cell in cells if cell.key in own]
