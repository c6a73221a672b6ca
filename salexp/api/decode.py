"""`decode`: the columns that tell two classes apart, in arrays or in files."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from salexp._util.cores import JOBS, cores
from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Count, File, Flag, Names, Seed, Text, Whole, Within
from salexp.analysis.decoded import Decoded
from salexp.analysis.decoding import decode_dataset
from salexp.analysis.measures import counts_of
from salexp.decoders.base import Decoder
from salexp.errors import DataWarning, InputError, notices
from salexp.models.model import MAX_TABLE_CELLS
from salexp.planning.groups import members_of
from salexp.planning.schema import DECODER
from salexp.planning.sweep import decoder_of, with_decoder
from salexp.storage.folder import check_folder, remove_outputs, write_output
from salexp.storage.spreadsheets import rows_to_csv
from salexp.tables.arrays import is_frame
from salexp.tables.dataset import Coding, Dataset, FileFormat, Missing
from salexp.tables.loading import from_arrays, load_labelled, load_pair
from salexp.tables.names import listed

GROUPS = (DECODER,)
_FORMAT_KEYS = {"sep": Key(Text | None), "decimal": Key(Text | None), "skip": Key(Whole | None)}
_FILE_KEYS = {
    **dict.fromkeys(("data", "p", "q"), Key(File | None)),
    **dict.fromkeys(("label", "positive"), Key(Text | None)),
    "plot": Key(Flag, True),
    "out": Key(File, Path("results/decode")),
}
_CODING_KEYS = {
    "bins": Key(Whole, 3),
    "include": Key(Names, ()),
    "exclude": Key(Names, ()),
    "given": Key(Names, ()),
    "cut": Key(Names, ()),
    "missing": Key(Missing, "ignore"),
    "na": Key(Names, ()),
}
_SEARCH_KEYS = {
    "k": Key(Count | Literal["auto"], AUTO),
    "top": Key(Annotated[int, Within(1, 10_000)], 10),
    "permutations": Key(Annotated[int, Within(0, 10**7)] | Literal["auto"], AUTO),
    "rank": Key(Literal["tail", "score"], "tail"),
    "seed": Key(Seed, 0),
    "jobs": JOBS,
}
KEYS = _FILE_KEYS | _FORMAT_KEYS | _SEARCH_KEYS | _CODING_KEYS


class DecodedFiles(NamedTuple):
    best: Decoded
    data: Dataset
    decoder: Decoder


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
    options = _search_options(
        settings | {key: value for key, value in chosen.items() if value is not None}, ()
    )
    columns = {"include": include, "exclude": exclude, "given": given, "cut": cut}
    coding = columns | {"bins": bins, "missing": missing, "na": na}
    data = from_arrays(x, y, coding=Coding(**read(coding, _CODING_KEYS))).varying()
    frame: Any = next((table for table in (x, y) if is_frame(table)), None)
    labels = data.positions if frame is None else frame.columns[list(data.positions)].tolist()
    best = decode_dataset(data, labels=labels, **options)
    for note in best.notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return best


def decode_files(settings: Settings, folders: tuple[Path, ...] = ()) -> DecodedFiles:
    """Search the table that the settings name, and write the ranking and a picture under `out`."""
    files, options = read(settings, _FILE_KEYS), _search_options(settings, folders)
    check_folder(files["out"])
    data = _load(files, FileFormat(**read(settings, _FORMAT_KEYS)), Coding(**read(settings, _CODING_KEYS)))
    data = data.varying()
    for note in data.notes:
        notices.info(note)
    best = decode_dataset(data, **options)
    for note in best.notes[len(data.notes) :]:
        notices.info(note)
    if best.ranked_by == "tail" and best.runners_up:
        notices.info(
            "sets differ in their cells or rows, so they are ranked by evidence; undo with rank=score"
        )
    _write_ranking(best, files["out"])
    if files["plot"]:
        _write_picture(best, data, files["out"])
    return DecodedFiles(best=best, data=data, decoder=options["decoder"])


def _search_options(settings: Settings, folders: tuple[Path, ...]) -> dict[str, Any]:
    """The keywords of `decode_dataset`."""
    options = read(settings, _SEARCH_KEYS)
    k, permutations = (None if options[key] == AUTO else options[key] for key in ("k", "permutations"))
    member, *others = members_of(DECODER, with_decoder(settings, "mld" if k else "stepwise"), folders)
    if others:
        raise InputError("decode takes one decoder, with one value for each of its keys")
    jobs = cores(options["jobs"])
    return options | {"k": k, "decoder": decoder_of(member), "jobs": jobs, "permutations": permutations}


def _load(files: Settings, file_format: FileFormat, coding: Coding) -> Dataset:
    data, p, q, label, positive = (files[key] for key in ("data", "p", "q", "label", "positive"))
    if data and not (p or q):
        return load_labelled(data, label=label, positive=positive, file_format=file_format, coding=coding)
    if p and q and not (data or label or positive):
        return load_pair(p, q, file_format=file_format, coding=coding)
    raise InputError("give either data=FILE with label=COLUMN, or p=FILE and q=FILE")


def _write_ranking(best: Decoded, out: Path) -> None:
    header = ["rank", "score", *(f"column_{i + 1}" for i in range(len(best.subset))), "evidence"]
    ranking = zip([(best.subset, best.score), *best.runners_up], best.evidence, strict=False)
    rows = [[rank, score, *subset, evidence] for rank, ((subset, score), evidence) in enumerate(ranking, 1)]
    write_output(out / "ranking.csv", rows_to_csv([header, *rows]))
    remove_outputs(out, "table.png", "table.pdf")


def _write_picture(best: Decoded, data: Dataset, out: Path) -> None:
    """Of the supported columns or, failing any, of the best set."""
    columns = [column for column in best.columns if data.names[column] in (best.supported or best.subset)]
    if not columns or math.prod(data.observed[columns].tolist()) > MAX_TABLE_CELLS:
        return
    from salexp.plots.contingency import contingency_figure
    from salexp.plots.drawing import render

    names = [data.names[column] for column in columns]
    symbols = [data.symbols[column][: data.observed[column]] for column in columns]
    title = (
        f"Found: {listed(names)}" if best.supported else "The best set, which shows no more than noise would"
    )
    remark = f"The counts are summed over {listed(data.given)}, though the test is not." if data.given else ""
    figure = contingency_figure(counts_of(data, columns), names, symbols, data.class_names, title, remark)
    for suffix, content in render(figure).items():
        write_output(out / f"table.{suffix}", content)
    notices.info(f"the picture of the best table is {out / 'table.png'}")
