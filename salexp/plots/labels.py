"""Parameters and their values, as a figure words them."""

from collections.abc import Sequence

from salexp._util.parameters import show

_SYMBOLS = {"theta": "θ", "regime.theta": "θ", "regime.rate": "R", "regime.gamma": "γ", "family.delta": "δ"}
_SELF_EVIDENT = ("part", "family", "decoder", "method")


def label_of(columns: Sequence[str], values: Sequence[object], unnamed: Sequence[str] = _SELF_EVIDENT) -> str:
    """As in "mld, d = 100". Empty values and no smoothing go without saying, unless nothing else is left."""
    pairs = list(zip(columns, values, strict=True))
    notable = [pair for pair in pairs if pair[1] is not None and pair != ("decoder.smoothing", 0)]
    words = []
    for column, value in notable or pairs:
        name = "" if column in unnamed else f"{_symbol(column)}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
        words.append(name + label_text(value))
    return ", ".join(words)


def label_text(value: object) -> str:
    """1e6 for a round million, and a long text without its middle."""
    if isinstance(value, int | float) and abs(value) >= 1e6 and float(f"{value:.6g}") == float(value):
        return f"{value:.6g}".replace("e+0", "e").replace("e+", "e")
    return shorten(show(value), 60)


def shorten(text: str, letters: int) -> str:
    """One line of at most `letters`. Both ends stay, since names and paths often differ only at one."""
    text, tail = " ".join(text.split()), letters // 3
    return text if len(text) <= letters else f"{text[: letters - tail - 1]}…{text[-tail:]}"


def _symbol(column: str) -> str:
    if column.endswith((".seed", ".source")):  # without its group, it could be another's
        return column
    return _SYMBOLS.get(column, column.rpartition(".")[2])
