"""The files that users read under `out`: a table, and beside it only what describes that table."""

import os
import re
from itertools import count
from pathlib import Path
from zlib import crc32

from salexp._util.files import write_atomically
from salexp.errors import InputError, notices

# How each kind of file that salexp writes, or an earlier release wrote, is told from a user's own. Figures
# are known by what `plots.drawing.render` sets: 220 dots an inch, and no software or date.
_SIGNATURES = {
    "results.csv": rb"family,decoder,method,.*,cell\n(.*,c[0-9a-f]{23}\n)*+\Z",
    "compare.csv": rb"family,.*,decoder_a,decoder_b,.*,status\n(.*,(done|partial)\n)*+\Z",
    "theory.csv": rb"family,.*,verdict_reason,certified,numerical,notes\n",
    "samplesize.csv": rb"family,.*,n_necessary,n_sufficient,trials(,n_stand_in\w*)*\n",
    "provenance.yaml": rb"(?s)- command: .*\n  system: \S*\n\Z",
    "ranking.csv": rb"rank,score((,column_\d+)+|(,column_\d+)*,evidence(,(id|chromosome|position)_\d+)*)\n",
    "config.yaml": rb"(?s)(family|parts):.*\nplot: \w+\nbounds: \w+\nshard: \S+\n\Z",
    "*.png": rb"(?s)\x89PNG.{33}pHYs\x00\x00\x21\xd5",
    "*.pdf": rb"(?s)%PDF(?!.*/CreationDate).*/Creator \(Matplotlib",
    "replay/row*_trial*.csv": rb"x0,",
    "replay/row*_trial*.json": rb'{\s+"trial"',
}
SAVED_BY = b"# Saved by salexp"


def sealed(config: bytes) -> bytes:
    """A config under a line by which any later edit shows, so that it is not overwritten."""
    return (
        SAVED_BY + b" (checksum %08x). Give this file as study= to run it again.\n" % crc32(config) + config
    )


def check_folder(out: Path) -> None:
    """Refuse, before the work is done, an `out` that its files could not be written to."""
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"out={out} is not a folder that can be written")


def is_ours(path: Path) -> bool:
    """Whether salexp wrote this file."""
    if path.name == "config.yaml" and path.is_file() and (text := path.read_bytes()).startswith(SAVED_BY):
        return text == sealed(text.partition(b"\n")[2])
    signatures = [signature for name, signature in _SIGNATURES.items() if path.match(name)]
    return path.is_file() and any(re.match(signature, path.read_bytes()) for signature in signatures)


def write_output(path: Path, content: bytes) -> Path:
    """Write one of salexp's files. A user's own file of that name is moved aside, never lost."""
    if path.exists() and not is_ours(path):
        names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
        aside = path.rename(next(name for name in names if not name.exists()))
        notices.warning(f"{path} was not as salexp writes it, so it is now {aside.name}")
    return write_atomically(path, content)


def remove_outputs(out: Path, *patterns: str) -> None:
    """Remove the files of these names that salexp wrote."""
    paths = [path for pattern in patterns for path in out.glob(pattern) if is_ours(path)]
    for path in paths:
        path.unlink(missing_ok=True)
        if path.parent != out and not any(path.parent.iterdir()):
            path.parent.rmdir()
