"""`decode` on files: reading them, searching them, and having the report written."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from salexp._util.keys import Key, Settings, read
from salexp._util.parameters import File, Flag, Real, Text, Whole
from salexp._util.signals import unwinding_on_sigterm
from salexp.analysis.decoded import Decoded
from salexp.analysis.decoding import decode_dataset
from salexp.api.decode_keys import CODING_KEYS, SEARCH_KEYS, default_decoder, search_options
from salexp.api.decode_outputs import write_outputs
from salexp.api.long_searches import finish_search
from salexp.composing.verbs import Verb
from salexp.decoders.base import Decoder
from salexp.errors import InputError, notices
from salexp.execution.backends import BACKEND
from salexp.execution.engine import Engine
from salexp.planning.schema import DECODER
from salexp.storage.folder import check_folder
from salexp.storage.store import SearchStore
from salexp.tables.dataset import Coding, Dataset, FileFormat
from salexp.tables.filters import Filters
from salexp.tables.loading import load_labelled, load_pair
lazy from salexp.analysis.scan import Scan

_FORMAT_KEYS = {"sep": Key(Text | None), "decimal": Key(Text | None), "skip": Key(Whole | None)}
_FILTER_KEYS = dict.fromkeys(("maf", "max_missing"), Key(Real | None))
_FILE_KEYS = {
    **dict.fromkeys(("data", "pheno", "covar", "p", "q"), Key(File | None)),
    **dict.fromkeys(("label", "positive"), Key(Text | None)),
    "plot": Key(Flag, True),
    "out": Key(File | None, Path("results/decode")),
}
VERB = Verb(
    keys=_FILE_KEYS | _FORMAT_KEYS | _FILTER_KEYS | SEARCH_KEYS | CODING_KEYS,
    groups=(DECODER, BACKEND),
    default_decoder=default_decoder,
)


class DecodedFiles(NamedTuple):
    best: Decoded
    data: Dataset
    decoder: Decoder


def decode_files(settings: Settings, folders: tuple[Path, ...] = ()) -> DecodedFiles:
    """Search the table that the settings name, and write the ranking and the pictures under `out`, if any."""
    files, options = read(settings, _FILE_KEYS), search_options(settings, folders)
    out, engine = files["out"], Engine(settings)
    if out:
        check_folder(out)
    data = _load(files, settings).varying()
    for note in data.notes:
        notices.info(note)
    scans: list[Scan] = []
    with unwinding_on_sigterm(), engine:
        runner = partial(finish_search, engine, SearchStore(out) if out else None)
        on_scan = scans.append if out and files["plot"] else None
        best = decode_dataset(data, runner=runner, on_scan=on_scan, **options)
    for note in best.notes[len(data.notes) :]:
        notices.info(note)
    if best.ranked_by == "tail" and best.runners_up:
        notices.info(
            "sets differ in their cells or rows, so they are ranked by evidence; undo with rank=score"
        )
    write_report(best, data, settings, *scans)
    return DecodedFiles(best=best, data=data, decoder=options["decoder"])


def write_report(best: Decoded, data: Dataset, settings: Settings, scan: Scan | None = None) -> None:
    """The ranking and the pictures, unless `out` is None."""
    files = read(settings, _FILE_KEYS)
    if files["out"]:
        write_outputs(files["out"], best, data, scan, files["plot"])


def _load(files: Settings, settings: Settings) -> Dataset:
    how: Settings = {
        "file_format": FileFormat(**read(settings, _FORMAT_KEYS)),
        "coding": Coding(**read(settings, CODING_KEYS)),
        "filters": Filters(**read(settings, _FILTER_KEYS)),
    }
    labelling = {key: files[key] for key in ("label", "positive", "pheno", "covar")}
    data, p, q = files["data"], files["p"], files["q"]
    if data and not (p or q):
        return load_labelled(data, **labelling, **how)
    if p and q and not (data or any(labelling.values())):
        return load_pair(p, q, **how)
    raise InputError("give either data=FILE with label=COLUMN, or p=FILE and q=FILE")
