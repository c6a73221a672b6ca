"""`compare`: which of two decoders errs more, on the trials that both ran."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import comb, isclose
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

lazy import pandas as pd

from salexp._util.keys import Settings, read
from salexp._util.parameters import show
from salexp._util.progress import Progress
from salexp._util.signals import unwinding_on_sigterm
from salexp.api import run
from salexp.composing.settings import from_python
from salexp.composing.verbs import OUT, RUN
from salexp.errors import InputError, notices
from salexp.estimators.base import TAIL, Columns, Tally
from salexp.estimators.cell import Cell, Stop
from salexp.estimators.differences import mcnemar, paired_interval
from salexp.estimators.plain import Counts
from salexp.estimators.registry import METHODS
from salexp.estimators.together import JointCounts, Pair, as_one_cell
from salexp.execution.engine import Engine
from salexp.execution.jobs import Job
from salexp.planning.parts import CASES, PARTS
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.values import check_count
from salexp.storage.columns import NAMES, RESULTS
from salexp.storage.folder import check_folder
from salexp.storage.ledger import stored_cell
from salexp.storage.reading import read_table
from salexp.storage.results import COMPARISON, TABLE, table_bytes, write_beside
from salexp.storage.spreadsheets import to_csv
from salexp.storage.store import Store
from salexp.storage.table import frame_of, rows_in, typed_frame

# Any of these makes the settings a study to run, and not just the name of a folder.
_STUDY_KEYS = {PARTS, CASES, "shard", *(group.name for group in CELL_GROUPS)}
_STUDY_KEYS |= {key.partition(".")[0] for key in CELL_KEYS}
_DISAGREES = (
    "its trials now give other errors than the table holds. Either the table was edited, or a plug-in "
    "depends on more than its arguments; one that draws at random should take `rng`"
)


class _Entrant(NamedTuple):
    """A decoder at a point."""

    label: str
    cell: Cell
    row: Columns  # of the results table; it has no trials if the cell is yet to run


class _LeftOut:
    """The rows that are in no pair, by the reason."""

    def __init__(self) -> None:
        self._decoders: dict[str, list[str]] = defaultdict(list)

    def note(self, row: Columns, reason: str) -> None:
        self._decoders[reason].append(row["decoder"])

    def lines(self) -> list[str]:
        return [
            f"left out {len(names)} of the rows ({', '.join(sorted(set(names)))}): {reason}"
            for reason, names in self._decoders.items()
        ]


def compare(settings: Mapping[str, Any] | str | PathLike[str] | None = None, /, **keys: Any) -> pd.DataFrame:
    """Test which of each two decoders errs more, on the trials that both ran, as `salexp compare` does.

    Parameters
    ----------
    settings : path or mapping, optional
        A folder of results; or keys, dotted or nested, such as ``{"family.delta": 0.3}``.
    **keys
        The keys of `salexp.run`.

        out : path, optional
            Alone, a folder of results, whose trials are run again to pair them. It gets compare.csv.
        family, decoder, n, d, k, seed, stop, ...
            Cells to run and compare. Nothing is written unless `out` is given too.
        jobs : int, default all cores

    Returns
    -------
    pandas.DataFrame
        One row for each pair of decoders at a point. `difference` is the error of `decoder_a` less that of
        `decoder_b`, with the 95% interval `ci_low` to `ci_high` and McNemar's exact `p_value`. `only_a` and
        `only_b` count the `trials` on which just one of them errs.

    Raises
    ------
    InputError
        If no point has two decoders with plain trials. Rows that are left out are named in a notice.

    Examples
    --------
    >>> import salexp
    >>> pairs = salexp.compare(family="parity", n=60, d=8, decoder=["greedy", "mld"])
    >>> pairs[["decoder_a", "decoder_b", "difference", "ci_low", "ci_high"]].round(1)
      decoder_a decoder_b  difference  ci_low  ci_high
    0    greedy       mld         0.4     0.3      0.5
    """
    if isinstance(settings, str | PathLike):
        if "out" in keys:
            raise InputError(f"give one folder, not both {settings} and out={keys['out']}")
        settings = {"out": settings}
    composed = from_python(RUN, settings, keys)
    return comparison(composed.settings, composed.folders)


def comparison(
    settings: Settings, folders: tuple[Path, ...] = (), command: str = "salexp.compare"
) -> pd.DataFrame:
    """Compare the decoders of the study that the settings describe or, if they describe none, of `out`."""
    is_study = any(key.partition(".")[0] in _STUDY_KEYS for key in settings)
    if is_study and settings.get("out") is None:
        cells = run.plan(settings, folders)
        rows = rows_in(frame_of([cell.settings | {"cell": number} for number, cell in enumerate(cells)]))
        return _compared(rows, cells.__getitem__, Engine(settings))
    engine, out = Engine(settings), read(settings, {"out": OUT})["out"]
    check_folder(out)
    find_cell = (
        _run_into(out, settings, folders, command).__getitem__
        if is_study
        else partial(stored_cell, Store(out))
    )
    table = table_bytes(out)
    frame = _compared(rows_in(read_table(out)), find_cell, engine)
    for path in write_beside(out, table, {COMPARISON: to_csv(frame)}):
        notices.info(f"wrote {path}")
    return frame


def _run_into(out: Path, settings: Settings, folders: tuple[Path, ...], command: str) -> dict[str, Cell]:
    """Run the study as `salexp run` does, and return its cells by key."""
    cells = {cell.key: cell for cell in run.plan(settings, folders)}
    # Keys that were meant to pick among a folder's rows must not replace its table.
    if table_bytes(out) is not None and set(read_table(out)["cell"]) != cells.keys():
        raise InputError(
            f"{out / TABLE} holds other cells than these keys describe. To compare its own, give out alone; "
            "to compare these, give a new out, or none"
        )
    files = run.run_study(settings, folders, command).files
    notices.info(f"wrote {', '.join(map(str, files))}")
    return cells


def _compared(rows: list[Columns], find_cell: Callable[[Any], Cell], engine: Engine) -> pd.DataFrame:
    """The pairs among a table's rows. `find_cell` takes the value in their column `cell`."""
    left_out, pairs = _LeftOut(), []
    points = _points(rows, find_cell, left_out)
    check_count("the comparison", sum(comb(len(point), 2) for point in points), "pairs")
    for point, joint in zip(points, _run_together(points, engine), strict=True):
        sound = []
        for number, entrant in enumerate(point):
            if _agrees(entrant.row, joint.counts[number]):
                sound.append(number)
            else:
                left_out.note(entrant.row, _DISAGREES)
        pairs += [_pair_row(point[a], point[b], joint.pair(a, b)) for a, b in combinations(sound, 2)]
    if not pairs:
        raise InputError("\n  ".join(["there are no two decoders to compare", *left_out.lines()]))
    for line in left_out.lines():
        notices.warning(line)
    # Only rows of other methods had a value in an empty column.
    return typed_frame(pairs, (name for name in pairs[0] if any(pair[name] is not None for pair in pairs)))


def _points(
    rows: list[Columns], find_cell: Callable[[Any], Cell], left_out: _LeftOut
) -> list[list[_Entrant]]:
    """Each group of two or more rows that differ in their decoder alone."""
    alike: dict[str, list[Columns]] = defaultdict(list)
    for row in rows:
        if reason := _unpairable(row):
            left_out.note(row, reason)
        else:
            alike[repr(_place(row))].append(row)
    # A table need not show all that decides the data, so the cells' own streams have the last word.
    points: dict[tuple[str, int], list[_Entrant]] = defaultdict(list)
    for place, group in alike.items():
        for row in sorted(group, key=itemgetter("decoder")):
            try:
                cell = find_cell(row["cell"])
            except InputError as error:
                left_out.note(row, str(error))
                continue
            if row["trials"]:
                cell = replace(cell, stop=Stop(max_trials=row["trials"]))
            points[place, int(cell.stream)].append(_Entrant(label=_label(row, group), cell=cell, row=row))
    for first, *others in points.values():
        if not others:
            left_out.note(first.row, "a point needs a second decoder, as in decoder=esd,mld")
    return [point for point in points.values() if len(point) > 1]


def _unpairable(row: Columns) -> str | None:
    method = METHODS.get(row["method"])
    if not (method and method.can_replay):
        return f"method={row['method']} has no trials that decoders share; method=plain has"
    if "+" in str(row["seed"]):
        return "pooled seeds cannot be paired; merge without pool=true"
    if row["trials"] is not None and row["trials"] < 1:
        return "no trial has been run yet; run the study again"
    return None


def _place(row: Columns) -> Columns:
    """The columns that name a row's point."""
    extra = [name for name in row if name not in (*NAMES, *RESULTS) and not name.startswith("decoder.")]
    return {name: row[name] for name in ("family", *extra, "method", "n", "d", "k", "seed")}


def _label(row: Columns, group: list[Columns]) -> str:
    """The decoder's name, with those of its parameters that the table shows."""
    shown = {key: value for key, value in row.items() if key.startswith("decoder.") and value is not None}
    namesakes = (other for other in group if other["decoder"] == row["decoder"])
    if all(other.get("decoder.source") == row.get("decoder.source") for other in namesakes):
        shown.pop("decoder.source", None)
    parameters = ",".join(f"{key.removeprefix('decoder.')}={show(value)}" for key, value in shown.items())
    return f"{row['decoder']}({parameters})" if parameters else row["decoder"]


def _run_together(points: list[list[_Entrant]], engine: Engine) -> list[JointCounts]:
    groups = ([entrant.cell for entrant in point] for point in points)
    jobs = [Job(cell=as_one_cell(cells), tally=cast(Tally, JointCounts.empty(cells))) for cells in groups]
    with unwinding_on_sigterm(), engine, Progress("pairing trials") as progress:
        engine.finish(jobs, progress)
    return [cast(JointCounts, job.tally) for job in jobs]


def _agrees(row: Columns, counts: Counts) -> bool:
    """Whether the trials gave what the table holds, if they have been run before."""
    if not row["trials"]:
        return True
    # A spreadsheet may have rounded the table.
    same_overlap = isclose(row["mean_overlap"] or 0, counts.columns(row["k"])["mean_overlap"], rel_tol=1e-5)
    return row["errors"] == counts.errors and same_overlap


def _pair_row(a: _Entrant, b: _Entrant, pair: Pair) -> Columns:
    low, high = paired_interval(pair.only_a, pair.only_b, pair.trials, TAIL)
    return {
        **_place(a.row),
        "decoder_a": a.label,
        "decoder_b": b.label,
        **pair._asdict(),
        "p_error_a": pair.errors_a / pair.trials,
        "p_error_b": pair.errors_b / pair.trials,
        "difference": (pair.only_a - pair.only_b) / pair.trials,
        "ci_low": low,
        "ci_high": high,
        **mcnemar(pair.only_a, pair.only_b)._asdict(),
        "status": "partial" if "partial" in (a.row["status"], b.row["status"]) else "done",
    }
