"""`decode` on files: reading them, and writing the ranking and the pictures."""

import math
from pathlib import Path
from typing import NamedTuple

from salexp._util.keys import Key, Settings, read
from salexp._util.parameters import File, Flag, Text, Whole
from salexp.analysis.decoded import Decoded
from salexp.analysis.decoding import decode_dataset
from salexp.analysis.measures import counts_of
from salexp.api.decode_keys import CODING_KEYS, SEARCH_KEYS, search_options
from salexp.decoders.base import Decoder
from salexp.errors import InputError, notices
from salexp.models.model import MAX_TABLE_CELLS
from salexp.planning.schema import DECODER
from salexp.storage.folder import check_folder, remove_outputs, write_output
from salexp.storage.spreadsheets import rows_to_csv
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.loading import load_labelled, load_pair
from salexp.tables.names import listed

GROUPS = (DECODER,)
_FORMAT_KEYS = {"sep": Key(Text | None), "decimal": Key(Text | None), "skip": Key(Whole | None)}
_FILE_KEYS = {
    **dict.fromkeys(("data", "p", "q"), Key(File | None)),
    **dict.fromkeys(("label", "positive"), Key(Text | None)),
    "plot": Key(Flag, True),
    "out": Key(File | None, Path("results/decode")),
}
KEYS = _FILE_KEYS | _FORMAT_KEYS | SEARCH_KEYS | CODING_KEYS


class DecodedFiles(NamedTuple):
    best: Decoded
    data: Dataset
    decoder: Decoder


def decode_files(settings: Settings, folders: tuple[Path, ...] = ()) -> DecodedFiles:
    """Search the table that the settings name, and write the ranking and a picture under `out`."""
    files, options = read(settings, _FILE_KEYS), search_options(settings, folders)
    if files["out"]:
        check_folder(files["out"])
    data = _load(files, FileFormat(**read(settings, _FORMAT_KEYS)), Coding(**read(settings, CODING_KEYS)))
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
    write_report(best, data, settings)
    return DecodedFiles(best=best, data=data, decoder=options["decoder"])


def write_report(best: Decoded, data: Dataset, settings: Settings) -> None:
    """The ranking and the picture, unless `out` is None."""
    files = read(settings, _FILE_KEYS)
    if files["out"]:
        _write_ranking(best, files["out"])
        if files["plot"]:
            _write_picture(best, data, files["out"])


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
    shown = best.supported or best.subset
    columns = [column for column, label in zip(best.columns, best.subset, strict=True) if label in shown]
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
