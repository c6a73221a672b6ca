"""`load`: the table of a folder of results."""

from os import PathLike

lazy import pandas as pd

from salexp._util.keys import read
from salexp.api.plot import VERB
from salexp.composing.verbs import OUT
from salexp.storage.ledger import completed, whole_store
from salexp.storage.reading import read_table
from salexp.storage.store import Store


def load(out: str | PathLike[str] = OUT.default, *, all: bool = False) -> pd.DataFrame:
    """Read the results in a folder, without sampling or writing.

    Parameters
    ----------
    out : path, default "results/run"
        The `out` of a run or a merge.
    all : bool, default False
        Whether to give every cell in the store at its furthest tally, and not only the last command's.

    Returns
    -------
    pandas.DataFrame
        The frame that `salexp.run` returned. Bounds that another version stored are computed afresh.

    Raises
    ------
    InputError
        If the folder holds no results.

    Examples
    --------
    >>> import tempfile
    >>> import salexp
    >>> with tempfile.TemporaryDirectory() as out:
    ...     first = salexp.run(n=4, out=out, plot=False)
    ...     last = salexp.run(n=5, out=out, plot=False)
    ...     salexp.load(out).equals(last), salexp.load(out, all=True)["n"].tolist()
    (True, [4, 5, 4, 5])
    """
    options = read({"out": out, "all": all}, {key: VERB.keys[key] for key in ("out", "all")})
    store = Store(options["out"])
    return whole_store(store) if options["all"] else completed(read_table(options["out"]), store)
