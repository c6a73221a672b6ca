"""The Python calls. They take the keys of the command line, and need neither Hydra nor a main guard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from salexp.analysis.decoding import Decoded, decode_dataset
from salexp.api.decode import decoding_options
from salexp.planning.settings import flatten
from salexp.tables.arrays import is_frame
from salexp.tables.loading import from_arrays

if TYPE_CHECKING:
    import pandas as pd


def decode(
    x: Any,
    y: Any,
    k: int,
    decoder: str | Mapping[str, Any] = "mld",
    jobs: int = 1,
    *,
    smoothing: float | None = None,
    top: int = 10,
    permutations: int | Literal["auto"] = 0,
    rank: Literal["tail", "score"] = "tail",
    seed: int = 0,
    bins: int = 3,
    include: Sequence[Any] = (),
    exclude: Sequence[Any] = (),
) -> Decoded:
    """Find the `k` columns that best tell the rows of `x` from the rows of `y`.

    Parameters
    ----------
    x, y : array_like or pandas.DataFrame
        The rows of P and of Q; `y` is not a vector of labels. Two data frames are matched by column name.
    k : int
    decoder : {"mld", "esd", "esd_sym", "tree", "marginal", "greedy"} or mapping
        A mapping such as ``{"_target_": "mine.py:decode"}`` names a plug-in.
    jobs : int
        Threads; -1 for all cores.
    smoothing : float, optional
        Pseudo-rows for `esd`, `esd_sym` and `tree`.
    top : int
        How many sets to keep, the best included.
    permutations : int or "auto"
        For the p-value of the best of all sets; "auto" is a few seconds' worth.
    rank : {"tail", "score"}
        How `mld` ranks tables of different sizes: by chi-square tail probability, or by the score itself.
    seed : int
        Decides ties and permutations.
    bins : int
        Continuous columns are cut into this many quantile ranges.
    include, exclude : sequence
        Columns to keep as they are, and to leave out.

    Returns
    -------
    Decoded
        Its `subset` holds a data frame's column labels, or an array's column numbers.

    Raises
    ------
    InputError
    """
    settings: dict[str, Any] = {
        "k": k,
        "decoder": decoder,
        "jobs": jobs,
        "top": top,
        "permutations": permutations,
        "rank": rank,
    }
    settings |= {"seed": seed, "bins": bins, "include": include, "exclude": exclude}
    coding, options = decoding_options(
        settings | ({} if smoothing is None else {"decoder.smoothing": smoothing})
    )
    data = from_arrays(x, y, coding=coding)
    frame = next((table for table in (x, y) if is_frame(table)), None)
    labels = data.positions if frame is None else frame.columns[list(data.positions)].tolist()
    return decode_dataset(data, labels=labels, **options)


def run(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> "pd.DataFrame":
    """Measure error rates over a sweep, as `salexp run` does.

    Parameters
    ----------
    settings, **keys
        The keys of `salexp run`, dotted or nested; a list or a range sweeps. Nothing is written unless `out`
        names a folder, which then also lets a later call resume.

    Returns
    -------
    pandas.DataFrame
        One row a cell, as in results.csv.

    Raises
    ------
    InputError
        Naming every bad point, before any trial.

    Examples
    --------
    >>> frame = run(family={"name": "parity", "delta": 0.3}, n=[100, 200], d=20, stop={"max_errors": 50})
    """
    from salexp.api.plot import check_view, save_plots
    from salexp.api.run import run_study

    given = {"out": None} | flatten(settings or {}) | flatten(keys)
    check_view(given)
    frame = run_study(given)
    if given["out"] is not None and given.get("plot", True):
        save_plots(frame, given, Path(given["out"]).expanduser())
    return frame
