"""What a verb takes: its keys and groups, which of them are text, and a request to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import get_args

from salexp._util.cores import JOBS
from salexp._util.defaults import DEFAULTS, with_root_defaults
from salexp._util.keys import Key, Settings
from salexp._util.parameters import File, Files, Flag, Names, Text, kinds_of
from salexp.execution.backends import BACKEND
from salexp.planning.groups import Group, keywords_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.sweep import with_decoder
from salexp.plots.view import VIEW_KEYS

STUDY = "study"
OUT = Key(File, DEFAULTS["out"])
SAVED_OPTIONS = with_root_defaults({"plot": Flag, "bounds": Flag, "shard": Text | None})
RUN_KEYS = {**CELL_KEYS, "jobs": JOBS, "out": OUT, **SAVED_OPTIONS, **VIEW_KEYS}
RUN_GROUPS = (*CELL_GROUPS, BACKEND)


@dataclass(frozen=True, kw_only=True)
class Verb:
    keys: Mapping[str, Key]
    groups: tuple[Group, ...] = ()
    # The keys that take several values. Those of a cell's groups always do.
    sweeping: tuple[str, ...] = ()
    # Whether it runs whole studies, with their parts, method and stopping rule.
    runs_studies: bool = False
    # Its decoder, given the other settings, if that is not the root config's.
    default_decoder: Callable[[Settings], str] | None = None

    @cached_property
    def known(self) -> dict[str, Key]:
        """Its keys, and all that a study may hold."""
        inner = {
            f"{group.name}.{name}": key
            for group in RUN_GROUPS
            for member in group.members.values()
            for name, key in keywords_of(member).items()
        }
        return {STUDY: Key(File), **inner, **RUN_KEYS, **self.keys}

    def with_decoder(self, settings: Settings) -> Settings:
        """The settings, with the verb's own decoder if they name none."""
        return with_decoder(settings, self.default_decoder(settings)) if self.default_decoder else settings

    def has(self, key: str) -> bool:
        return key in self.keys or any(key.partition(".")[0] == group.name for group in self.groups)

    def is_path(self, key: str) -> bool:
        return key in self.known and (Path in kinds_of(self.known[key].annotation) or self._is(key, Files))

    def is_text_list(self, key: str) -> bool:
        return self._is(key, Names) or self._is(key, Files)

    def is_text(self, key: str) -> bool:
        """Whether the key's values are paths or names, which no grammar may reinterpret."""
        is_word = key in self.known and str in kinds_of(self.known[key].annotation)
        return is_word or self.is_path(key) or self.is_text_list(key) or key.endswith("._target_")

    def _is(self, key: str, annotation: object) -> bool:
        own = self.known[key].annotation if key in self.known else None
        return annotation in (own, *get_args(own))


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a user typed."""

    overrides: Settings = field(default_factory=dict)
    added: frozenset[str] = frozenset()  # the overrides that began with +
    deleted: tuple[str, ...] = ()  # the keys after ~
    folders: tuple[Path, ...] = ()  # from --config-dir


RUN = Verb(keys=RUN_KEYS, groups=RUN_GROUPS, sweeping=tuple(CELL_KEYS), runs_studies=True)
