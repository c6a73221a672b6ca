"""A table as a LaTeX `tabular`, which needs no package."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"(?P<digits>-?\d+(\.\d+)?)(e(?P<power>[-+]?\d+))?")
_WORDS = {"-": "--", "inf": r"$\infty$", "-inf": r"$-\infty$"}
_ESCAPES = str.maketrans(
    {
        **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
        # After a line break, a bracket or a star would be read as its option.
        **{symbol: f"{{{symbol}}}" for symbol in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
    }
)


def tabular(header: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> str:
    r"""Numbers go to the right and text to the left. The notes become comments.

    Examples
    --------
    >>> print(tabular(["decoder", "p_error"], [["esd_sym", "1.5e-07"]]))
    \begin{tabular}{lr}
    \hline
    decoder & p\_error \\
    \hline
    esd\_sym & $1.5\times10^{-7}$ \\
    \hline
    \end{tabular}
    """
    is_numeric = [
        all(_NUMBER.fullmatch(row[i]) or row[i] in _WORDS for row in rows) for i in range(len(header))
    ]
    lines = [" & ".join(map(_cell, row)) + r" \\" for row in (header, *rows)]
    begin = rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in is_numeric)}}}"
    comments = [f"% {line}" for note in notes for line in note.splitlines()]
    return "\n".join(
        [begin, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}", *comments]
    )


def _cell(text: str) -> str:
    if not (number := _NUMBER.fullmatch(text)):
        return _WORDS.get(text) or text.translate(_ESCAPES)
    if number["power"] is None:
        return f"${text}$" if text.startswith("-") else text
    factor = "" if number["digits"] == "1" else rf"{number['digits']}\times"
    return f"${factor}10^{{{int(number['power'])}}}$"
