"""`salexp.decode`: the columns that tell two classes apart, from Python."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from salexp._util.keys import Settings, read
from salexp.analysis.decoded import Decoded
from salexp.analysis.decoding import decode_dataset
from salexp.api.decode_keys import CODING_KEYS, search_options
from salexp.errors import DataWarning
from salexp.tables.arrays import is_frame
from salexp.tables.dataset import Coding, Missing
from salexp.tables.in_memory import from_arrays


def decode(
    x: ArrayLike,
    y: ArrayLike,
    k: int | Literal["auto"] = "auto",
    decoder: str | Mapping[str, Any] | None = None,
    jobs: int = 1,
    *,
    given: Sequence[Any] = (),
    cut: Sequence[Any] = (),
    missing: Missing = "ignore",
    na: Sequence[Any] = (),
    alpha: float | None = None,
    smoothing: float | None = None,
    top: int = 10,
    permutations: int | Literal["auto"] = 0,
    rank: Literal["tail", "score"] = "tail",
    seed: int = 0,
    bins: int = 3,
    include: Sequence[Any] = (),
    exclude: Sequence[Any] = (),
) -> Decoded:
    """Find the columns that tell the rows of `x` from the rows of `y`.

    Parameters
    ----------
    x, y : array_like or pandas.DataFrame
        The rows of P and of Q; `y` is not a vector of labels. Two data frames are matched by column name.
    k : int or "auto"
        The number of columns to find; "auto" finds the smallest set that carries the signal.
    decoder : {"mld", "stepwise", "esd", "esd_sym", "tree", "marginal", "greedy"} or mapping, optional
        By default `mld` if k is a number, and else `stepwise`.
        A mapping such as ``{"_target_": "mine.py:decode"}`` names a plug-in.
    jobs : int
        Threads; -1 for all cores, and -2 for all but one.
    given : sequence
        Columns of `x` and `y` to condition on, such as sex, population or matched set.
    cut : sequence
        Those of them to cut into ranges, whatever they look like. Those in `include` are never cut.
    missing : {"ignore", "symbol"}
        Whether a set is scored on the rows that are complete for it, or a missing value is evidence.
    na : sequence
        Further codes for a missing value, such as -9 or "NC", in every column.
    alpha : float, optional
        The level of `stepwise`, 0.05 unless given.
    smoothing : float, optional
        Pseudo-rows for `esd`, `esd_sym` and `tree`.
    top : int
        How many sets to keep, the best included.
    permutations : int or "auto"
        For the p-value of the best of all sets; "auto" is a few seconds' worth.
    rank : {"tail", "score"}
        Whether to rank sets with an allowance for their cells, rows and stand-ins, or by the score itself.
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
        Those in `supported` are the findings.

    Warns
    -----
    DataWarning
        For anything left out or recoded, and for each other note.

    Raises
    ------
    InputError

    Examples
    --------
    Two columns that are equal in one class only show nothing alone:

    >>> import numpy as np
    >>> import salexp
    >>> x, y = np.random.default_rng(0).integers(0, 2, (2, 200, 50))
    >>> x[:, 7] = x[:, 3]
    >>> salexp.decode(x, y, k=2).subset
    (3, 7)

    Of all the rows of 8 bits, one class holds those in which bits 1 and 6 differ. k need not be given, and
    if it is too large, the columns that add nothing are not supported:

    >>> rows = np.indices([2] * 8).reshape(8, -1).T
    >>> differ = rows[:, 1] != rows[:, 6]
    >>> salexp.decode(rows[differ], rows[~differ]).subset
    (1, 6)
    >>> salexp.decode(rows[differ], rows[~differ], k=3).supported
    (1, 6)
    """
    settings: Settings = {
        "k": k,
        "jobs": jobs,
        "top": top,
        "permutations": permutations,
        "rank": rank,
        "seed": seed,
    }
    chosen = {"decoder": decoder, "decoder.smoothing": smoothing, "decoder.alpha": alpha}
    options = search_options(
        settings | {key: value for key, value in chosen.items() if value is not None}, ()
    )
    columns = {"include": include, "exclude": exclude, "given": given, "cut": cut}
    coding = columns | {"bins": bins, "missing": missing, "na": na}
    data = from_arrays(x, y, coding=Coding(**read(coding, CODING_KEYS))).varying()
    frame: Any = next((table for table in (x, y) if is_frame(table)), None)
    labels = data.positions if frame is None else frame.columns[list(data.positions)].tolist()
    best = decode_dataset(data, labels=labels, **options)
    for note in best.notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return best
