"""The store: one small JSON file for each cell, under ``<out>/store``. docs/long-runs.md gives the format.

The long searches of `decode` are kept in the same way, under ``<out>/searches``.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout

from salexp._util.digests import key_of
from salexp._util.files import write_atomically
from salexp._util.keys import Settings
from salexp.errors import InputError, RunError, notices
from salexp.estimators.base import Method, Tally
from salexp.estimators.cell import Stop
from salexp.estimators.registry import METHODS

FORMAT = 1

# What a stored name means if it lacks one of its family's keys. That need not be the key's default.
_UNNAMED_KEYS: dict[str, Settings] = {
    "fitted": dict.fromkeys(["family.sep", "family.decimal", "family.skip"])
    | dict.fromkeys(["family.pheno", "family.maf", "family.max_missing"])
    | {"family.dependence": False, "family.stand_ins": False, "family.na": []}
}

_trials = attrgetter("trials")


@dataclass(frozen=True, kw_only=True)
class Record:
    """All that is known of one cell."""

    identity: dict[str, Any]  # what decides its trials
    names: list[Settings] = field(default_factory=list)  # each way in which a study has described it
    finished: list[Tally] = field(default_factory=list)  # where each stopping rule ended
    progress: Tally | None = None  # an unfinished run that has gone further than those
    theory: dict[str, Any] = field(default_factory=dict)  # the bound columns, and their code's digest

    @property
    def key(self) -> str:
        return key_of(self.identity)

    @property
    def method(self) -> Method:
        return METHODS[self.identity["method"]]

    @property
    def tallies(self) -> list[Tally]:
        """From the empty one to the furthest."""
        return [self.method.tally(), *self.finished, *filter(None, [self.progress])]

    def resume(self, stop: Stop) -> Tally:
        """The furthest tally that a run under `stop` would have passed through."""
        return max((tally for tally in self.tallies if tally.within(stop) or not tally.trials), key=_trials)

    def __or__(self, other: Record) -> Record:
        """Both records. They count the same trials from the first on, so nothing is ever added up."""
        finished = sorted(
            {tally.trials: tally for tally in self.finished + other.finished}.values(), key=_trials
        )
        furthest = max(self.tallies + other.tallies, key=_trials)
        names = [*self.names, *(name for name in other.names if name not in self.names)]
        return Record(
            identity=self.identity,
            names=names,
            finished=finished,
            progress=furthest if furthest.trials > max(map(_trials, finished), default=0) else None,
            theory=other.theory or self.theory,
        )

    def to_json(self) -> str:
        tallies = {
            "finished": [vars(t) for t in self.finished],
            "progress": self.progress and vars(self.progress),
        }
        return _sealed(vars(self) | tallies)


@dataclass(frozen=True, kw_only=True)
class SearchRecord:
    """How far one search has come."""

    identity: dict[str, Any]  # what decides its result
    parts: int  # those done, from the first on
    result: Any  # of those parts


class _Folder:
    name: ClassVar[str]

    def __init__(self, out: Path) -> None:
        self.folder = out / self.name
        self._lock = FileLock(self.folder / ".lock", timeout=60)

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


class Store(_Folder):
    """Files are replaced whole, and only by a record that holds all that they held."""

    name = "store"

    def read(self, key: str) -> Record | None:
        path = self.folder / f"{key}.json"
        content = _unsealed(path)
        return _record_of(content, path) if content else None

    def records(self) -> list[Record]:
        found = {path: self.read(path.stem) for path in sorted(self.folder.glob("*.json")) if path.is_file()}
        for path in (path for path, record in found.items() if record is None):
            notices.warning(f"{path} is damaged or is no salexp record, so it is left out")
        return [record for record in found.values() if record]

    def add(self, records: list[Record]) -> None:
        with self.locked():
            for record in records:
                key = record.key
                path = self.folder / f"{key}.json"
                stored = self.read(key)
                if stored is None:
                    _set_aside(path, "its cell was run again")
                write_atomically(path, (stored | record if stored else record).to_json().encode())


class SearchStore(_Folder):
    """The same for searches. It lies beside the cells' store, so that no run or merge takes it for one."""

    name = "searches"

    def add(self, record: SearchRecord) -> SearchRecord:
        """Keep, and return, whichever has come further: this record or the stored one."""
        with self.locked():
            path = self.folder / f"{key_of(record.identity)}.json"
            if not (stored := _unsealed(path)):
                _set_aside(path, "its search starts again")
            elif stored["parts"] >= record.parts:
                return SearchRecord(identity=record.identity, parts=stored["parts"], result=stored["result"])
            write_atomically(path, _sealed(vars(record)).encode())
            return record


def _set_aside(path: Path, consequence: str) -> None:
    if path.exists():
        aside = path.replace(path.with_suffix(".damaged"))
        notices.warning(f"{path} was damaged; it is now {aside.name}, and {consequence}")


def _sealed(fields: dict[str, Any]) -> str:
    content = json.loads(json.dumps({"format": FORMAT, **fields}))
    return json.dumps({**content, "checksum": key_of(content)})


def _unsealed(path: Path) -> dict[str, Any] | None:
    """The fields in a file, or None if it is absent or damaged."""
    try:
        content = json.loads(path.read_bytes())
        checksum, version = content.pop("checksum"), content["format"]
    except FileNotFoundError, ValueError, KeyError, TypeError, AttributeError:
        return None
    except OSError as error:
        raise RunError(f"cannot read {path}: {error.strerror}") from error
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format {version}, newer than this salexp's {FORMAT}; upgrade, or use another out"
        )
    if checksum != key_of(content) or key_of(content["identity"]) != path.stem:
        return None
    return content


def _record_of(content: dict[str, Any], path: Path) -> Record:
    if (method := METHODS.get(content["identity"]["method"])) is None:
        raise InputError(f"{path} has a method that this salexp lacks; upgrade, or use another out")
    return Record(
        identity=content["identity"],
        names=[_UNNAMED_KEYS.get(name.get("family"), {}) | name for name in content["names"]],
        finished=[method.tally(**fields) for fields in content["finished"]],
        progress=method.tally(**content["progress"]) if content["progress"] else None,
        theory=content["theory"],
    )
