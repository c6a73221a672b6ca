"""`decode`: the k columns that tell two classes apart, in arrays or in files."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from salexp._util.cores import JOBS, cores
from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Count, File, Flag, Names, Seed, Text, Whole, Within
from salexp.analysis.decoding import Decoded, counts_of, decode_dataset
from salexp.decoders.base import Decoder
from salexp.errors import InputError, notices
from salexp.models.model import MAX_TABLE_CELLS
from salexp.planning.groups import members_of
from salexp.planning.schema import DECODER
from salexp.planning.sweep import decoder_of, with_decoder
from salexp.storage.folder import check_folder, remove_outputs, write_output
from salexp.storage.spreadsheets import rows_to_csv
from salexp.tables.arrays import is_frame
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.loading import from_arrays, load_labelled, load_pair

GROUPS = (DECODER,)
_FORMAT_KEYS = {"sep": Key(Text | None), "decimal": Key(Text | None), "skip": Key(Whole | None)}
_FILE_KEYS = {
    **dict.fromkeys(("data", "p", "q"), Key(File | None)),
    **dict.fromkeys(("label", "positive"), Key(Text | None)),
    "plot": Key(Flag, True),
    "out": Key(File, Path("results/decode")),
}
_CODING_KEYS = {"bins": Key(Whole, 3), "include": Key(Names, ()), "exclude": Key(Names, ())}
_SEARCH_KEYS = {
    "k": Key(Count | None),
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
        The number of columns to find.
    decoder : {"mld", "esd", "esd_sym", "tree", "marginal", "greedy"} or mapping
        A mapping such as ``{"_target_": "mine.py:decode"}`` names a plug-in.
    jobs : int
        Threads; -1 for all cores, and -2 for all but one.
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

    Examples
    --------
    Two columns that are equal in one class only show nothing alone:

    >>> import numpy as np
    >>> import salexp
    >>> x, y = np.random.default_rng(0).integers(0, 2, (2, 200, 50))
    >>> x[:, 7] = x[:, 3]
    >>> salexp.decode(x, y, k=2).subset
    (3, 7)
    """
    settings: Settings = {"k": k, "decoder": decoder, "jobs": jobs, "top": top, "rank": rank, "seed": seed}
    settings["permutations"] = permutations
    if smoothing is not None:
        settings["decoder.smoothing"] = smoothing
    options = _search_options(settings, ())
    coding = Coding(**read({"bins": bins, "include": include, "exclude": exclude}, _CODING_KEYS))
    data = from_arrays(x, y, coding=coding)
    frame: Any = next((table for table in (x, y) if is_frame(table)), None)
    labels = data.positions if frame is None else frame.columns[list(data.positions)].tolist()
    return decode_dataset(data, labels=labels, **options)


def decode_files(settings: Settings, folders: tuple[Path, ...] = ()) -> DecodedFiles:
    """Search the table that the settings name, and write the ranking and a picture under `out`."""
    files, options = read(settings, _FILE_KEYS), _search_options(settings, folders)
    check_folder(files["out"])
    data = _load(files, FileFormat(**read(settings, _FORMAT_KEYS)), Coding(**read(settings, _CODING_KEYS)))
    for note in data.notes:
        notices.info(note)
    best = decode_dataset(data, **options)
    if best.ranked_by == "tail":
        notices.info(
            "tables differ in size, so they are ranked by chi-square tail probability; undo with rank=score"
        )
    if not best.permutations and options["permutations"] is None:
        notices.info("no p-value, as each permutation repeats this long search; permutations=99 asks for one")
    _write_ranking(best, files["out"])
    if files["plot"] and math.prod(data.alphabets[list(best.columns)].tolist()) <= MAX_TABLE_CELLS:
        _write_picture(best, data, files["out"])
    return DecodedFiles(best=best, data=data, decoder=options["decoder"])


def _search_options(settings: Settings, folders: tuple[Path, ...]) -> dict[str, Any]:
    """The keywords of `decode_dataset`."""
    options = read(settings, _SEARCH_KEYS)
    member, *others = members_of(DECODER, with_decoder(settings, "mld"), folders)
    if others:
        raise InputError("decode takes one decoder, with one value for each of its keys")
    if options["k"] is None:
        raise InputError("give k, the number of columns to find, as in k=2")
    permutations = None if options["permutations"] == AUTO else options["permutations"]
    return options | {
        "decoder": decoder_of(member),
        "jobs": cores(options["jobs"]),
        "permutations": permutations,
    }


def _load(files: Settings, file_format: FileFormat, coding: Coding) -> Dataset:
    data, p, q, label, positive = (files[key] for key in ("data", "p", "q", "label", "positive"))
    if data and not (p or q):
        return load_labelled(data, label=label, positive=positive, file_format=file_format, coding=coding)
    if p and q and not (data or label or positive):
        return load_pair(p, q, file_format=file_format, coding=coding)
    raise InputError("give either data=FILE with label=COLUMN, or p=FILE and q=FILE")


def _write_ranking(best: Decoded, out: Path) -> None:
    header = ["rank", "score", *(f"column_{i + 1}" for i in range(len(best.subset)))]
    ranking = enumerate([(best.subset, best.score), *best.runners_up], 1)
    rows = [[rank, score, *subset] for rank, (subset, score) in ranking]
    write_output(out / "ranking.csv", rows_to_csv([header, *rows]))
    remove_outputs(out, "table.png", "table.pdf")


def _write_picture(best: Decoded, data: Dataset, out: Path) -> None:
    from salexp.plots.contingency import contingency_figure
    from salexp.plots.drawing import render

    symbols = [data.symbols[column] for column in best.columns]
    title = f"Best set: score {best.score:.4g} nats"
    figure = contingency_figure(counts_of(data, best.columns), best.subset, symbols, data.classes, title)
    for suffix, content in render(figure).items():
        write_output(out / f"table.{suffix}", content)
    notices.info(f"the picture of the best table is {out / 'table.png'}")
