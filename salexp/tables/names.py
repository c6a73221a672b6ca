"""Finding columns by name, and naming things in messages."""

import difflib
from collections.abc import Iterable, Sequence

from salexp.errors import InputError
from salexp.tables.values import tidy

ROW_NAMES = "row names"  # the name given to a first column that has none
PANDAS_INDEX = "Unnamed: 0"  # what pandas calls that column


def folded(name: str) -> str:
    """The form in which names are compared when letter case and padding do not matter."""
    return tidy(name).casefold()


def find_columns(key: str, wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the columns given as `key`. Letter case matters only if it tells names apart."""
    exact = {name: position for position, name in enumerate(names)} if wanted else {}
    return [exact[name] if name in exact else _find_folded(key, name, names) for name in wanted]


def _find_folded(key: str, name: str, names: Sequence[str]) -> int:
    forms = [folded(each) for each in names]
    if forms.count(folded(name)) == 1:
        return forms.index(folded(name))
    close = difflib.get_close_matches(folded(name), set(forms), n=4)
    near = [each for match in close for each in names if folded(each) == match]
    hint = f"Did you mean {listed(near)}?" if near else f"The columns are {listed(names, 12)}"
    raise InputError(f"{key}={name}: there is no such column. {hint}")


def listed(items: Iterable[object], most: int = 4) -> str:
    """The first few items on one line, and how many more there are."""
    texts = [str(item) for item in items]
    shown = ", ".join(" ".join(text.split())[:60] for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
