"""What the text of a cell means: a number, a word or a missing value."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# "None" and "-" are not here: they are often real answers.
MISSING = frozenset(
    ("", ".", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null")
)
# Other words keep their letter case, which is all that tells the genotypes AA, Aa and aa apart.
_CASELESS = frozenset(("true", "false", "yes", "no"))
_EXACT_DIGITS = 15

_GROUPED = r"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:{mark}\d+)?(?:[eE][-+]?\d+)?"
# Only with decimals, since (1) and 1- are as likely to be codes.
_ACCOUNTANTS_MINUS = re.compile(r"\((.*[.,]\d+)\)|(.*[.,]\d+)-")
_NOTATIONS = {
    ".": re.compile(_GROUPED.format(group=",", mark=r"\.")),
    ",": re.compile(_GROUPED.format(group=".", mark=",")),
}


@dataclass(frozen=True)
class Values:
    """The values that cells can hold, ranked: numbers ascending, then words, then the missing value."""

    numbers: np.ndarray
    words: tuple[str, ...] = ()

    @property
    def missing(self) -> int:
        return len(self.numbers) + len(self.words)

    def show(self, rank: int) -> str:
        if rank < len(self.numbers):
            return repr(float(self.numbers[rank]) + 0.0).removesuffix(".0")
        return "missing" if rank == self.missing else self.words[rank - len(self.numbers)]

    def ranks(self, numbers: np.ndarray, words: Sequence[str] = ()) -> np.ndarray:
        """The ranks of `numbers`, of `words` and of the missing value, in that order."""
        rank_of = {word: rank for rank, word in enumerate(self.words, len(self.numbers))}
        ranks = np.append(np.searchsorted(self.numbers, numbers), [*map(rank_of.get, words), self.missing])
        return ranks.astype(np.min_scalar_type(self.missing))


def tidy(text: str) -> str:
    """Text without padding, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b"))


def meaning(text: str, mark: str = ".") -> float | str | None:
    """A number, a word, or None if missing. The decimal `mark` settles only cases such as 1,234."""
    text = text.strip()
    if text in MISSING:
        return None
    if len(text) > _EXACT_DIGITS and text.isdigit():
        return text  # a float would merge neighbouring codes
    if mark == "." and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    bare = _bare(text)
    for each in (mark, *_NOTATIONS):
        if _NOTATIONS[each].fullmatch(bare):
            return float(re.sub(rf"[^-+\deE{each}]", "", bare).replace(",", "."))
    if mark != ".":
        return meaning(text)
    return text.lower() if text.lower() in _CASELESS else tidy(text)


def is_number(text: str) -> bool:
    return isinstance(meaning(text), float)


def decimal_mark(texts: Sequence[str], default: str) -> str | None:
    """The mark of numbers that read only one way, else `default`. None if no number has a comma."""
    if not any("," in text and is_number(text) for text in texts):
        return None
    for text in sorted(texts, key=lambda text: "," not in text):
        marks = [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(_bare(text))]
        if len(marks) == 1:
            return marks[0]
    return default


def interpret(texts: Sequence[str], mark: str = ".") -> tuple[Values, np.ndarray]:
    """The values that `texts` spell, and the rank of each text."""
    meanings = np.array([meaning(text, mark) for text in texts], dtype=object)
    is_word = np.array([isinstance(each, str) for each in meanings], dtype=bool)
    numbers, words = meanings[~is_word].astype(float), meanings[is_word].tolist()
    absent = np.isnan(numbers)
    values = Values(np.unique(numbers[~absent]), tuple(sorted(set(words))))
    found = values.ranks(numbers, words)
    ranks = np.empty(len(texts), found.dtype)
    ranks[~is_word] = np.where(absent, found[-1], found[: len(numbers)])
    ranks[is_word] = found[len(numbers) : -1]
    return values, ranks


def _bare(text: str) -> str:
    """A formatted number in plain characters, without its currency or per cent sign."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").strip().strip("%$€£¥ ")
    negative = _ACCOUNTANTS_MINUS.fullmatch(plain)
    return f"-{negative[1] or negative[2]}" if negative else plain
