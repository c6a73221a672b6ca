"""`sample`: the rows of one trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from salexp._util.keys import Key, Settings, read
from salexp._util.parameters import Within, show
from salexp.composing.settings import from_python
from salexp.composing.verbs import Verb
from salexp.decoders.costs import SearchSize, check_memory
from salexp.decoders.marginal import Marginal
from salexp.errors import InputError
from salexp.estimators.cell import Cell, Stop
from salexp.estimators.costs import check_rows, trial_bytes
from salexp.estimators.registry import DEFAULT_METHOD
from salexp.planning.parts import cases_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.sweep import Sweep
lazy from salexp.estimators.trials import draw

_TRIAL_KEY = {"trial": Key(Annotated[int, Within(0, 1e18)], 0)}
_VERB = Verb(keys=CELL_KEYS | _TRIAL_KEY, groups=CELL_GROUPS, sweeping=tuple(CELL_KEYS))


class Sample(NamedTuple):
    """One trial's data.

    Attributes
    ----------
    x, y : numpy.ndarray
        The rows from P and from Q as ``[row, column]``, with symbols counting from 0, as a plug-in gets them.
    salient : tuple of int
        The salient columns, in rising order.

    Examples
    --------
    >>> import salexp
    >>> len(salexp.sample(family="parity", n=10, k=3).salient)
    3
    """

    x: np.ndarray
    y: np.ndarray
    salient: tuple[int, ...]


def sample(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> Sample:
    """Draw one trial: the very rows that `salexp.run` gives every decoder there, under ``method="plain"``.

    Parameters
    ----------
    settings : mapping, optional
        Keys, dotted or nested, such as ``{"family.delta": 0.3}``.
    **keys
        More keys, each with one value. A cell's `decoder` and `stop` may be given, and change nothing.

        family, regime, study
            As for `salexp.run`.
        n, d, k : int
            Rows from P, columns and salient columns. n is needed unless the regime works it out.
        ratio : float, default 1
            Rows from Q for each row from P.
        seed : int, default 0
        trial : int, default 0
            The trial's number, counting from 0 as `salexp replay` does.

    Returns
    -------
    Sample
        The named tuple ``(x, y, salient)``.

    Raises
    ------
    InputError
        For a sweep, or for rows that would take more than the limit on memory.

    Examples
    --------
    >>> import salexp
    >>> x, y, salient = salexp.sample(family="parity", n=400, d=20, ratio=2, trial=3)
    >>> x.shape, y.shape
    ((400, 20), (800, 20))
    >>> salexp.decode(x, y, k=2).subset == salient
    True
    """
    given, folders, _ = from_python(_VERB, settings, keys)
    if (method := given.pop("method", DEFAULT_METHOD.name)) != DEFAULT_METHOD.name:
        raise InputError(f"method={show(method)} has no rows to give; sample draws those of method=plain")
    given = {key: value for key, value in given.items() if key.partition(".")[0] not in ("decoder", "stop")}
    number, cell = read(given, _TRIAL_KEY)["trial"], _the_cell(given, folders)
    _check_size(cell)

    x, y, salient = draw(cell, number)
    # Wide integers, so that a user's arithmetic on symbols cannot overflow.
    return Sample(x=x.astype(np.int64), y=y.astype(np.int64), salient=salient)


def _the_cell(settings: Settings, folders: tuple[Path, ...]) -> Cell:
    case, *others = cases_of(settings)
    if others:
        raise InputError("sample draws one trial, but these keys give several cases; give one value for each")
    sweep = Sweep.of(case, folders)
    axes = {"family": sweep.families, "regime": sweep.regimes} | sweep.axes
    if swept := [key for key, values in axes.items() if len(values) > 1]:
        raise InputError(f"sample draws one trial, so {' and '.join(swept)} cannot be swept; give one value")
    (curve,), (choice,) = sweep.curves(), sweep.choices()
    if (n := sweep.values_of_n(curve)[0]) is None:
        raise InputError("sample needs n, the number of rows from P")
    if curve.k is not None and curve.k < 1:
        raise InputError(f"k={curve.k} must be at least 1")
    # Nothing is decoded, so the cell takes the decoder that needs least.
    problem = curve.at(n).problem(Marginal(), choice["ratio"])
    return Cell(**vars(problem), method=DEFAULT_METHOD, seed=choice["seed"], stop=Stop(max_trials=1))


def _check_size(cell: Cell) -> None:
    check_rows(cell)
    size = SearchSize(alphabet=cell.model.alphabet, d=cell.model.d, k=cell.model.k, rows=cell.rows)
    needed = trial_bytes(cell) + size.d * size.unpacked_column_bytes
    check_memory(needed, f"{size.rows} rows of d={show(size.d)} columns", "lower n or d")
