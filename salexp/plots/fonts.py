"""Fonts for users' names, which may be in any script."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from salexp.errors import notices
from salexp.plots.style import house_style

_HOUSE_FONT = "DejaVu Sans"  # comes with matplotlib


@contextmanager
def style_for(texts: Iterable[str]) -> Iterator[None]:
    """The house style, falling back on installed fonts for the characters that its own lacks."""
    with house_style():
        characters = frozenset(each for text in texts for each in text if each.isprintable())
        families, lacking = _families_for(characters)
        if lacking:
            notices.warning(
                f"no installed font has {' '.join(sorted(lacking)[:8])}, so the picture shows boxes; "
                "install a font for that script, such as one of Noto's"
            )
        with matplotlib.rc_context({"font.family": families}):
            yield


@cache
def _families_for(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """As few families as will do, and the characters that none has."""
    families, lacking = [_HOUSE_FONT], characters - _drawn_by(font_manager.findfont(_HOUSE_FONT), characters)
    if not lacking:
        return families, lacking
    # matplotlib's own list of fonts is cached, and so lacks any that was installed for this very picture.
    drawn = {path: _drawn_by(path, lacking) for path in sorted(font_manager.findSystemFonts())}
    while gains := {path: len(own & lacking) for path, own in drawn.items() if own & lacking}:
        best = max(gains, key=lambda path: (gains[path], "sans" in path.lower(), "bold" not in path.lower()))
        font_manager.fontManager.addfont(best)
        families.append(FT2Font(best).family_name)
        lacking -= drawn[best]
    logging.getLogger("matplotlib.font_manager").addFilter(_is_not_of_weight)
    return families, lacking


def _is_not_of_weight(record: logging.LogRecord) -> bool:
    """Many fonts have no bold, which matplotlib would say for every heading."""
    return "Failed to find font weight" not in record.getMessage()


def _drawn_by(path: str, characters: frozenset[str]) -> frozenset[str]:
    with suppress(OSError, RuntimeError):  # a file that FreeType cannot read
        if (font := FT2Font(path)).scalable:
            return frozenset(each for each in characters if font.get_char_index(ord(each)))
    return frozenset()
