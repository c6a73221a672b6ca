"""The store: one small JSON file for each cell, under ``<out>/store``. docs/long-runs.md gives the format."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from salexp.errors import InputError, RunError, notices
from salexp.estimators.cell import Stop, key_of
from salexp.estimators.tallies import TALLIES, Tally
from salexp.planning.settings import Settings

FORMAT = 1


@dataclass(frozen=True)
class Record:
    """All that is known of one cell."""

    identity: dict[str, Any]
    names: list[Settings] = field(default_factory=list)  # each way in which a study has described it
    finished: list[Tally] = field(default_factory=list)  # where each stopping rule ended
    progress: Tally = None  # an unfinished run that has gone further than those
    theory: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.identity)

    @property
    def tallies(self) -> list[Tally]:
        return [TALLIES[self.identity["method"]](), *self.finished, *filter(None, [self.progress])]

    def resume(self, stop: Stop) -> Tally:
        """The furthest tally that a run under `stop` would have passed through."""
        return max(
            (tally for tally in self.tallies if tally.within(stop) or not tally.trials),
            key=lambda t: t.trials,
        )

    def __or__(self, other: "Record") -> "Record":
        """Both records. They count the same trials from the first on, so nothing is ever added up."""
        finished = sorted(
            {t.trials: t for t in self.finished + other.finished}.values(), key=lambda t: t.trials
        )
        furthest = max(self.tallies + other.tallies, key=lambda tally: tally.trials)
        progress = furthest if furthest.trials > (finished[-1].trials if finished else 0) else None
        names = list({json.dumps(name, sort_keys=True): name for name in self.names + other.names}.values())
        return replace(
            self, names=names, finished=finished, progress=progress, theory=other.theory or self.theory
        )

    def to_json(self) -> str:
        tallies = {
            "finished": [vars(t) for t in self.finished],
            "progress": self.progress and vars(self.progress),
        }
        content = json.loads(json.dumps({"format": FORMAT, **vars(self), **tallies}))
        return json.dumps({**content, "checksum": key_of(content)})


class Store:
    """Files are replaced whole, and only by a record that holds all that they held."""

    def __init__(self, out: Path) -> None:
        self.folder = out / "store"
        self._lock = FileLock(self.folder / ".lock", timeout=60)

    def read(self, key: str) -> Record | None:
        path = self.folder / f"{key}.json"
        try:
            return _parse(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise RunError(f"cannot read {path}: {error.strerror}") from error

    def records(self) -> list[Record]:
        found = {path: self.read(path.stem) for path in sorted(self.folder.glob("*.json")) if path.is_file()}
        for path in (path for path, record in found.items() if record is None):
            notices.warning(f"{path} is damaged or is no salexp record, so it is left out")
        return [record for record in found.values() if record]

    def add(self, records: list[Record]) -> None:
        with self.locked():
            for record in records:
                path = self.folder / f"{record.key}.json"
                stored = self.read(record.key)
                if stored is None and path.exists():
                    aside = path.replace(path.with_suffix(".damaged"))
                    notices.warning(f"{path} was damaged; it is now {aside.name}, and its cell was run again")
                write_text(path, (stored | record if stored else record).to_json(), self.folder / ".writing")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from writing, and turn the system's refusals into clear errors."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                yield
        except Timeout as error:
            raise RunError(
                f"another run has held {error.lock_file} for a minute; end it, or use another out"
            ) from error
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"out={self.folder.parent} is not a folder that can be written: {error}"
            ) from error
        except OSError as error:
            raise RunError(
                f"cannot write under {self.folder.parent}: {error}. What was stored is intact"
            ) from error


def write_text(path: Path, text: str, scratch: Path) -> None:
    """Replace a file at one stroke, so that a reader or a kill meets the old text or the new."""
    try:
        scratch.write_text(text, encoding="utf-8", newline="")
        os.replace(scratch, path)  # noqa: PTH105
    except OSError:
        scratch.unlink(missing_ok=True)
        raise


def _parse(path: Path) -> Record | None:
    """The record in a file, or None if it holds none."""
    try:
        content = json.loads(path.read_bytes())
        checksum, version = content.pop("checksum"), content["format"]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, newer than this salexp's {FORMAT}; upgrade, or use another out"
        )
    if checksum != key_of(content) or key_of(content["identity"]) != path.stem:
        return None
    kind, progress = TALLIES[content["identity"]["method"]], content["progress"]
    finished = [kind(**tally) for tally in content["finished"]]
    return Record(
        content["identity"], content["names"], finished, progress and kind(**progress), content["theory"]
    )
