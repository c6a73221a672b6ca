"""`plot`: a table drawn, from a data frame or from a folder of results."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from salexp._util.keys import AUTO, Key, Settings, flatten, read
from salexp._util.parameters import Flag
from salexp.composing.verbs import OUT, Verb
from salexp.errors import InputError
from salexp.planning.parts import overridden, parts_of
from salexp.plots.drawing import draw_on, draw_parts, render
from salexp.plots.view import VIEW_KEYS, View
from salexp.storage.ledger import completed, whole_store
from salexp.storage.results import PLOT, read_config, read_results, table_bytes, write_beside
from salexp.storage.store import Store

VERB = Verb(keys={"out": OUT, "all": Key(Flag, False), **VIEW_KEYS})


class Saved(NamedTuple):
    figure: "Figure"  # noqa: UP037 (a field's annotation would load it)
    files: list[Path]


def plot(
    frame: pd.DataFrame | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    hue: str | Sequence[str] | None = None,
    panel: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, object] | None = None,
    bounds: str | Sequence[str] | None = None,
    width: float | None = None,
    kind: str = AUTO,
    title: str | None = None,
    ax: Axes | Sequence[Axes] | None = None,
    out: str | PathLike[str] | None = None,
    all: bool = False,
) -> Figure:
    """Draw error rates against whatever was swept, beside the bounds.

    Parameters
    ----------
    frame : DataFrame
        From `salexp.run`, or read from a results.csv.
    x : str, optional
        The key on the horizontal axis; by default n, or else the most swept number.
    y : {"error", "linear", "slope", "overlap"} or str, optional
        The error probability on a logarithmic or a linear axis, −(1/n)·ln p beside the exponent, or the
        mean overlap. A swept key, such as "d", gives a phase diagram.
    hue, panel : str or list of str, optional
        The keys that tell curves apart, and those that make panels. Any other key that varies is added to
        one of them, so rows that differ in a parameter are never joined.
    where : str, list of str or dict, optional
        The rows to keep, as in ``"decoder=mld,n>=50"`` or ``{"d": [10, 100]}``.
    bounds : str or list of str, optional
        Any of "theorem3", "upper", "rate", "theorem5", "lower", "printed" and "stated", and the thresholds
        "transition" and "g2"; or "all" or "none". By default curves show both theorems, and the printed form
        where it is positive.
    width : float, optional
        In inches, from 2 to 40; by default 4.6, or 7.2 with panels. The type keeps its size.
    kind : {"auto", "curves", "phase"}
        "auto" draws a phase diagram when two numbers each take five values or more.
    title : str, optional
        A heading above the plot.
    ax : Axes or sequence of Axes, optional
        Your own axes to draw on, beside whatever they hold. One takes all the curves; several take a panel
        each. The legend goes inside the first.
    out : path, optional
        In place of `frame`, a folder of results, whose plot is written again as `salexp plot` does.
    all : bool, default False
        With `out`, whether to draw every cell in the store.

    Returns
    -------
    matplotlib.figure.Figure
        That of `ax`, or else a new one, unknown to pyplot. A notebook shows it, and its `savefig` writes it.

    Raises
    ------
    InputError
        If an argument is not among its choices, which the message lists.

    Examples
    --------
    >>> import salexp
    >>> frame = salexp.run(method="exact", decoder="mld", n=[5, 10, 15], d=[10, 100])
    >>> figure = salexp.plot(frame, where={"d": 100}, bounds="theorem3", width=3.4)
    >>> axes = figure.axes[0]
    >>> axes.get_xlabel()
    'n (rows per class)'

    The logarithmic axis is matplotlib's own, unless an error is too small for a float:

    >>> axes.get_yscale()
    'log'
    >>> line = axes.axhline(0.05)
    """
    # Every other argument is the `view.*` key of its name.
    named = {name: own for name, own in locals().items() if f"view.{name}" in VIEW_KEYS}
    view = {
        f"view.{name}": own
        for name, own in named.items()
        if own is not None and (name, own) != ("kind", AUTO)
    }

    if out is not None:
        if frame is not None or ax is not None:
            raise InputError("out= redraws a folder's own plot; for a frame or ax=, use salexp.load(out)")
        return replot(view | {"out": out, "all": all}).figure
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"plot takes the data frame that salexp.run returns, not a {type(frame).__name__}")
    return draw_parts(frame, {None: View.of(view)}) if ax is None else draw_on(ax, frame, View.of(view))


def replot(settings: Settings) -> Saved:
    """Draw the table under `out`, or all of its store, with the saved view under the given one."""
    options = read(settings, VERB.keys)
    out = options["out"]
    frame = whole_store(Store(out)) if options["all"] else completed(read_results(out), Store(out))
    return save_plot(frame, overridden(flatten(read_config(out) or {}), settings), out, table_bytes(out))


def save_plot(frame: pd.DataFrame, settings: Settings, out: Path, table: bytes | None) -> Saved:
    """Write the figure, with a block for each part of the study, beside the `table` that it describes."""
    figure = draw_parts(frame, views_of(settings), incomplete=bool(settings.get("shard")))
    files = {f"{PLOT}.{suffix}": content for suffix, content in render(figure).items()}
    return Saved(figure=figure, files=write_beside(out, table, files))


def views_of(settings: Settings) -> dict[str | None, View]:
    return {name: View.of(part) for name, part in parts_of(settings).items()}
