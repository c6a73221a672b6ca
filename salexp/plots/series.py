"""The colour, marker and label of each series: the curves that share their values of the hue."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd
from matplotlib import colormaps

from salexp.plots.arrangement import Arrangement
from salexp.plots.frames import is_numeric
from salexp.plots.labels import label_of
from salexp.plots.style import INK, MARKERS, LineOptions, decoder_options, series_options, spread

Series = tuple[object, ...]  # its values of the hue


def series_styles(
    arrangement: Arrangement, rows: dict[Series, pd.DataFrame]
) -> tuple[dict[Series, LineOptions], list[Series]]:
    """How to draw each series, and those that the legend is to name."""
    hue, every = arrangement.hue, list(rows)
    if _are_decoders(rows):
        names = [str(own["decoder"].iloc[0]) for own in rows.values()]
        return dict(zip(every, decoder_options(names), strict=True)), every
    options = {series: series_options(index) for index, series in enumerate(every)}
    if not hue:  # it holds several decoders, so it cannot have the colour of one
        options[()]["color"] = INK
    elif len(every) > 8 and len(hue) == 1 and is_numeric(arrangement.free[hue[0]]):
        # Many values of one number take shades, from which a few names are enough to read the rest.
        for index, series in enumerate(every):
            options[series]["color"] = colormaps["viridis"](0.9 * index / len(every))
        return options, spread(every, 5)
    return options, every


def series_labels(
    arrangement: Arrangement, rows: dict[Series, pd.DataFrame], panels: Iterable[pd.DataFrame]
) -> dict[Series, str]:
    """Each one's values of the hue, and the decoder and sizes that are fixed in it but not in every panel."""
    titled = set.intersection(*(set(arrangement.shared(panel)) for panel in panels))
    labels = {}
    for series, own in rows.items():
        values = dict(zip(arrangement.hue, series, strict=True))
        shared = arrangement.shared(own)
        values |= {name: shared[name] for name in ("decoder", "k", "d") if name in shared.keys() - titled}
        labels[series] = label_of(list(values), list(values.values())) or "error rate"
    return labels


def _are_decoders(rows: dict[Series, pd.DataFrame]) -> bool:
    """Whether each series is one decoder, and colour is not needed to tell something else apart."""
    if any(own["decoder"].nunique() != 1 for own in rows.values()):
        return False
    uses = Counter(own["decoder"].iloc[0] for own in rows.values())
    return (len(uses) > 1 or len(rows) == 1) and max(uses.values()) <= len(MARKERS)
