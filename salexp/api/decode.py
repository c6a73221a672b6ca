"""`salexp.decode`: the columns that tell two classes apart, from Python."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Literal

from salexp._util.keys import Key, Settings, flatten, read
from salexp._util.parameters import File
from salexp.analysis.decoded import Decoded, Ranking
from salexp.analysis.decoding import RANK, SEED, TOP, decode_dataset
from salexp.api.decode_files import VERB, decode_files, write_report
from salexp.api.decode_keys import CODING_KEYS, SEARCH_KEYS, search_options
from salexp.errors import DataWarning, InputError
from salexp.planning.groups import check_keys
from salexp.storage.folder import check_folder
from salexp.tables.dataset import Coding, Dataset, Missing
from salexp.tables.frames import is_frame, labels_of
from salexp.tables.in_memory import from_arrays, from_labelled

_TABLE_KEYS = ("data", "p", "q")
_IN_MEMORY_KEYS = {"label", "positive", "decoder", "out", "plot", *CODING_KEYS, *SEARCH_KEYS}


def decode(
    x: Any = None,
    y: Any = None,
    k: int | Literal["auto"] = "auto",
    decoder: str | Mapping[str, Any] | None = None,
    jobs: int = 1,
    *,
    label: Any = None,
    positive: Any = None,
    given: Sequence[Any] = (),
    cut: Sequence[Any] = (),
    missing: Missing = Coding.missing,
    na: Sequence[Any] = (),
    alpha: float | None = None,
    smoothing: float | None = None,
    top: int = TOP,
    permutations: int | Literal["auto"] = 0,
    rank: Ranking = RANK,
    seed: int = SEED,
    bins: int = Coding.bins,
    include: Sequence[Any] = (),
    exclude: Sequence[Any] = (),
    out: str | PathLike[str] | None = None,
    **keys: Any,
) -> Decoded:
    """Find the columns that tell two classes apart: those of one table's `label`, or the rows of `x` and `y`.

    Parameters
    ----------
    x, y : data frame, array_like, sparse matrix or path
        One table with a label column, or the rows of P and of Q; `y` is not a vector of labels. A frame may
        be pandas', polars' or Arrow's, and two are matched by column name. A categorical column is never
        cut into ranges; dates and time spans are measurements.
    k : int or "auto"
        The number of columns to find; "auto" finds the smallest set that carries the signal.
    decoder : {"mld", "stepwise", "esd", "esd_sym", "tree", "marginal", "greedy"} or mapping, optional
        By default `mld` if k is a number, and else `stepwise`.
        A mapping such as ``{"_target_": "mine.py:decode"}`` names a plug-in.
    jobs : int
        Threads; -1 for all cores, and -2 for all but one.
    label : str or int, optional
        The column of a single table that holds the classes. By default, the one with a name such as `class`.
    positive : optional
        The label's value in P. By default a word such as `case`, or else the later value.
    given : sequence
        Columns to condition on, such as sex, population or matched set.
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
    out : path, optional
        A folder for the ranking and a picture of the best table. By default nothing is written.
    **keys
        Any other key of the command `salexp decode`, such as `data` for `x`, `p` and `q` for `x` and `y`,
        or `sep` for a file.

    Returns
    -------
    Decoded
        Its `subset` holds the column labels of a data frame or a file, or an array's column numbers.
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

    One table may hold both classes:

    >>> import pandas as pd
    >>> frame = pd.DataFrame(rows, columns=list("abcdefgh")).assign(ill=differ)
    >>> salexp.decode(frame, label="ill").subset
    ('b', 'g')
    """
    # Every named argument but the tables is the key of its name.
    named = {name: value for name, value in locals().items() if name not in ("x", "y", "keys")}
    settings = flatten(keys) | settings_of(named) | {"out": out}
    check_keys(settings, VERB.keys, VERB.groups)
    tables = _tables(x, y, {key: settings.pop(key, None) for key in _TABLE_KEYS})
    if any(isinstance(table, str | PathLike) for table in tables.values()):
        best = _decode_files(tables, settings)
    else:
        best = _decode_tables(tables, settings)
    warn_of(best)
    return best


def settings_of(arguments: Mapping[str, Any]) -> Settings:
    """Arguments as keys. None leaves a key at its default, and `alpha` and `smoothing` are the decoder's."""
    return {
        f"decoder.{name}" if name in ("alpha", "smoothing") else name: value
        for name, value in arguments.items()
        if value is not None or name in SEARCH_KEYS
    }


def search(
    load: Callable[..., Dataset], settings: Settings, labels: Sequence[Any] | None = None
) -> tuple[Decoded, Dataset]:
    """Decode what ``load(coding=...)`` gives. Its columns are called `labels`, or else by their numbers."""
    options = search_options(settings, ())
    data = load(coding=Coding(**read(settings, CODING_KEYS))).varying()
    kept = data.positions if labels is None else [labels[position] for position in data.positions]
    return decode_dataset(data, labels=kept, **options), data


def warn_of(best: Decoded) -> None:
    """Each note as a warning, from the line that called this function's caller."""
    for note in best.notes:
        warnings.warn(note, DataWarning, stacklevel=3)


def _tables(x: Any, y: Any, by_key: Settings) -> Settings:
    """The tables that are given, by their keys."""
    by_place = {"data": x} if y is None else {"p": x, "q": y}
    by_place, by_key = ({k: v for k, v in own.items() if v is not None} for own in (by_place, by_key))
    tables = by_place or by_key
    if (by_place and by_key) or set(tables) not in ({"data"}, {"p", "q"}):
        raise InputError("give one table or file with label=COLUMN, or two: the rows of P and those of Q")
    return tables


def _decode_files(files: Settings, settings: Settings) -> Decoded:
    if not all(isinstance(file, str | PathLike) for file in files.values()):
        raise InputError(
            "x and y, or p and q, must be two tables or two paths; name one table's classes with label=COLUMN"
        )
    return decode_files(settings | files).best


def _decode_tables(tables: Settings, settings: Settings) -> Decoded:
    for key in settings:
        if key.partition(".")[0] not in _IN_MEMORY_KEYS:
            raise InputError(f"{key}= is for a file, but the table is in memory")
    labelling = {key: settings.pop(key) for key in ("label", "positive") if key in settings}
    if "data" in tables:
        load = partial(from_labelled, tables["data"], **labelling)
    elif labelling:
        raise InputError(f"{min(labelling)}= is for one table with both classes, but there are two tables")
    else:
        load = partial(from_arrays, tables["p"], tables["q"])
    if out := read(settings, {"out": Key(File | None)})["out"]:
        check_folder(out)
    best, data = search(load, settings, next((labels_of(t) for t in tables.values() if is_frame(t)), None))
    write_report(best, data, settings)
    return best
