"""What the text of a cell means (a number, a word or a missing value), and the order of values."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# "None" and "-" are not here: they are often real answers.
MISSING = {"", ".", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null"}
MISSING |= {"./.", ".|."}  # failed calls, as VCF writes them
# Other words keep their letter case, which is all that tells the genotypes AA, Aa and aa apart.
_CASELESS = frozenset(("true", "false", "yes", "no"))
_EXACT_DIGITS = 15
# For each decimal mark: plain digits with any exponent, or digits in groups of three.
_NUMBER = {
    ".": re.compile(r"[-+]?(\d+(\.\d+)?([eE][-+]?\d+)?|[1-9]\d{0,2}([, '’])\d{3}(\4\d{3})*(\.\d+)?)"),
    ",": re.compile(r"[-+]?(\d+(,\d+)?([eE][-+]?\d+)?|[1-9]\d{0,2}([. '’])\d{3}(\4\d{3})*(,\d+)?)"),
}
# Only with decimals, since (1) and 1- are as likely to be codes.
_ACCOUNTANTS_MINUS = re.compile(r"\((.*[.,]\d+)\)|(.*[.,]\d+)-")


@dataclass(frozen=True, kw_only=True)
class CellValues:
    """The values that cells can hold. Their ranks run through the numbers, the words, then `missing`."""

    numbers: np.ndarray  # ascending
    words: tuple[str, ...] = ()  # as spelled at first; tidied and sorted by `ranked`

    @property
    def missing(self) -> int:
        return len(self.numbers) + len(self.words)

    def show(self, rank: int) -> str:
        if rank < len(self.numbers):
            return show_number(self.numbers[rank])
        return "missing" if rank == self.missing else self.words[rank - len(self.numbers)]


def show_number(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")  # adding zero turns -0 into 0


def ranked(numbers: np.ndarray, meanings: Sequence[float | str | None] = ()) -> tuple[CellValues, np.ndarray]:
    """The different values among `numbers` and then `meanings`, and the rank of each of those."""
    words = {}
    if meanings:
        floats = np.fromiter((each if isinstance(each, float) else np.nan for each in meanings), float)
        others = np.flatnonzero(np.isnan(floats)).tolist()
        words = {len(numbers) + at: word for at in others if isinstance(word := meanings[at], str)}
        numbers = np.append(numbers, floats)
    distinct, ranks = np.unique(numbers, return_inverse=True)  # NaN sorts last, as a missing value does
    distinct = distinct[~np.isnan(distinct)].astype(float)
    values = CellValues(numbers=distinct, words=tuple(sorted(set(words.values()))))
    if words:
        rank_of = {word: rank for rank, word in enumerate(values.words, len(distinct))}
        ranks[np.isnan(numbers)] = values.missing
        ranks[list(words)] = [rank_of[word] for word in words.values()]
    return values, ranks.astype(np.min_scalar_type(values.missing))


def meaning(text: str, marks: str = ".,") -> float | str | None:
    """A number, read with the first of the decimal `marks` that fits; else a word, or None if missing."""
    text = text.strip()
    if text in MISSING:
        return None
    if len(text) > _EXACT_DIGITS and text.isdigit():
        return text  # a float would merge neighbouring codes
    if "_" not in text and (marks[0] == "." or "." not in text):
        try:
            return float(text if marks[0] == "." else text.replace(",", "."))
        except ValueError:
            pass
    bare = unicodedata.normalize("NFKC", text).replace("−", "-").strip().strip("%$€£¥ ")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(bare):
        bare = f"-{negative[1] or negative[2]}"
    for mark in marks:
        if _NUMBER[mark].fullmatch(bare):
            return float(re.sub(rf"[^-+\deE{mark}]", "", bare).replace(",", "."))
    return text.lower() if text.lower() in _CASELESS else tidy(text)


def is_number(text: str) -> bool:
    return isinstance(meaning(text), float)


def tidy(text: str) -> str:
    """Text without padding, and with one spelling for each accent."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b"))
