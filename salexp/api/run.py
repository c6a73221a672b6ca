"""`run`: a study from its settings to its table, config and plot."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

lazy import pandas as pd

from salexp._util.keys import Settings, read
from salexp._util.progress import Progress
from salexp._util.signals import unwinding_on_sigterm
from salexp.api.plot import save_plot, views_of
from salexp.bounds.assumptions import assumptions
from salexp.composing.settings import from_python
from salexp.composing.verbs import OUT, RUN, SAVED_OPTIONS, Verb
from salexp.composing.writing import written_out
from salexp.errors import notices
from salexp.estimators.cell import Cell
from salexp.execution.engine import Engine
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.shards import Shards
from salexp.planning.sweep import cells_of
from salexp.plots.drawing import check_views
from salexp.plots.view import VIEW_KEYS
from salexp.storage.ledger import Ledger
from salexp.storage.provenance import record_runs, this_run
from salexp.storage.results import TABLE, write_results
from salexp.storage.store import Store
from salexp.storage.table import frame_of

_SAVED = Verb(keys=CELL_KEYS | VIEW_KEYS | SAVED_OPTIONS, groups=CELL_GROUPS, sweeping=RUN.sweeping)


class Results(NamedTuple):
    frame: "pd.DataFrame"  # noqa: UP037 (a field's annotation would load it)
    files: list[Path]  # those written


def run(settings: Mapping[str, Any] | None = None, /, **keys: Any) -> pd.DataFrame:
    """Measure error rates over a sweep, as `salexp run` does.

    Parameters
    ----------
    settings : mapping, optional
        Keys, dotted or nested, such as ``{"family.delta": 0.3}``.
    **keys
        More keys, of which these are the commonest. A list or a range sweeps.

        family : str, dict, Model or function, default "table"
            The two laws, by name or as ``{"name": "parity", "delta": 0.3}``.
        decoder : str, dict, function or scikit-learn selector, default ["esd", "mld"]
        n, d, k : int
            Rows in each class, columns and salient columns. With no n, a range over which the error falls.
        method : {"plain", "exact", "importance", "conditional"}
        stop : dict
            With ``max_errors``, ``max_trials`` or ``relative_error``.
        seed : int, default 0
        study : path, optional
            A YAML file, under the other keys.
        jobs : int, default all cores
        out : path, optional
            A folder for the table and the plot, from which a later call resumes. By default none.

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
    >>> import salexp
    >>> frame = salexp.run(family={"name": "parity", "delta": 0.6}, n=[20, 100], d=10, decoder="mld")
    >>> frame[["n", "errors", "p_error"]].round(1)
         n  errors  p_error
    0   20     200      0.7
    1  100     200      0.0
    """
    composed = from_python(RUN, settings, keys)
    return run_study({"out": None} | composed.settings, composed.folders).frame


def run_study(settings: Settings, folders: tuple[Path, ...] = (), command: str = "salexp.run") -> Results:
    """Run what the store lacks, and write the table, the config and the plot; with `out` None, write nothing.

    A run that fails or is interrupted still writes its table, with the unfinished rows marked partial.
    """
    cells, config = plan(settings, folders), written_out(settings, _SAVED, folders)
    out = None if settings.get("out", OUT.default) is None else read(settings, {"out": OUT})["out"]
    engine = Engine(settings)
    _warn_of_assumptions(cells)
    ledger = Ledger(cells, Store(out) if out else None, with_bounds=config["bounds"])
    with unwinding_on_sigterm():
        if out:
            record_runs(out, [this_run(command)])
        try:
            ledger.solve()
            with engine, Progress("simulating") as progress:
                engine.finish(ledger.jobs, progress, ledger.save)
            ledger.save_the_rest()
            frame = ledger.frame()
            table = write_results(out, frame, config) if out else None
        except BaseException:
            if out:
                write_results(out, ledger.frame(), config)
                notices.warning(f"the partial table is in {out / TABLE}; the same command resumes")
            raise
    for advice, count in Counter(job.cell.method.advice(job.cell, job.tally) for job in ledger.jobs).items():
        if advice:
            notices.warning(advice.format(count=count))
    if not out:
        return Results(frame=frame, files=[])
    plots = save_plot(frame, settings, out, table).files if config["plot"] else []
    return Results(frame=frame, files=[out / TABLE, *plots])


def plan(settings: Settings, folders: tuple[Path, ...] = ()) -> list[Cell]:
    """The cells that this run is to find, after refusing whatever can be refused before any trial."""
    views, shards = views_of(settings), Shards.of(read(settings, SAVED_OPTIONS)["shard"])
    cells = cells_of(settings, folders)
    if any(view.arranges for view in views.values()):
        check_views(frame_of([cell.settings for cell in cells]), views)
    return shards.select(cells)


def _warn_of_assumptions(cells: list[Cell]) -> None:
    """One notice for each way in which a family breaks the paper's assumptions."""
    warnings = []
    for cell in {cell.model.laws_key: cell for cell in cells}.values():
        family, held = f"family={cell.settings['family']}", assumptions(cell.model)
        if held.A2 is False:
            warnings.append(
                f"{family} at k={cell.model.k} has η ≤ 0 (A2 fails): a rival looks as salient as S, "
                "so there are no upper bounds"
            )
        if not held.A3:
            warnings.append(f"{family} has a cell that only one class can show, so L is infinite (A3 fails)")
    for warning in dict.fromkeys(warnings):
        notices.warning(warning)
