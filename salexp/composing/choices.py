"""Overrides that choose from groups: with `glob()`, and from the user's own, such as `+experiment=gap`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.types import Glob

from salexp._util.keys import Settings
from salexp.composing.configs import Configs
from salexp.composing.verbs import RUN, Request, Verb
from salexp.errors import InputError, unknown
from salexp.planning.values import Alternatives


@dataclass(frozen=True, kw_only=True)
class Choices:
    """A request's overrides, sorted into Hydra's share and the values that go on top."""

    values: Settings
    deleted_values: list[str]
    # For each group of the user's, by its key as typed, the members to sweep over.
    picks: dict[str, list[Any]]
    fixed: list[str]  # Hydra's other overrides

    @classmethod
    def of(cls, request: Request, verb: Verb, configs: Configs) -> Choices:
        def is_own_group(key: str) -> bool:
            return key not in verb.known and not RUN.has(key) and bool(configs.options(key.partition("@")[0]))

        values = {key: _unglobbed(key, value, configs) for key, value in request.overrides.items()}
        own_groups = set(filter(is_own_group, [*values, *request.deleted]))
        picks = {
            f"+{key}" if key in request.added else key: value if isinstance(value, Alternatives) else [value]
            for key, value in values.items()
            if key in own_groups
        }
        # A defaults list may refer to the member that is typed.
        names = {group.name: values.get(group.name) for group in RUN.groups}
        members = [
            _override(group, name)
            for group, name in names.items()
            if isinstance(name, str) and configs.has(group, name)
        ]
        return cls(
            values={key: value for key, value in values.items() if key not in own_groups},
            deleted_values=[key for key in request.deleted if key not in own_groups],
            picks=picks,
            fixed=[*members, *(f"~{key}" for key in request.deleted if key in own_groups)],
        )

    def compositions(self) -> Iterator[tuple[str, list[str]]]:
        """For each combination of the picks: the names that tell it apart, and Hydra's overrides."""
        for names in product(*self.picks.values()):
            chosen = dict(zip(self.picks, names, strict=True))
            label = " ".join(str(name) for key, name in chosen.items() if len(self.picks[key]) > 1)
            yield label, [*(_override(key, name) for key, name in chosen.items()), *self.fixed]

    def check_packages(self, files: Settings, verb: Verb) -> None:
        """Name the commonest slip in an experiment's file."""
        for group, _, inner in (key.partition(".") for key in files if key not in verb.known):
            if {group, f"+{group}"} & self.picks.keys() and (verb.has(inner) or RUN.has(inner)):
                raise InputError(
                    f"a file in {group}/ that sets {inner} must start with `# @package _global_`"
                )


def _unglobbed(key: str, value: Any, configs: Configs) -> Any:
    if not isinstance(value, Glob):
        return value
    if not (options := configs.options(key)):
        raise InputError(f"glob() picks from a group such as decoder, and {key} is none")
    if not (names := value.filter(options)):
        raise unknown(f"{key} to match", ",".join(value.include), options)
    return Alternatives(names)


def _override(key: str, value: object) -> str:
    """A list is of members that Hydra merges."""
    names = [str(name).replace("'", r"\'") for name in (value if isinstance(value, list) else [value])]
    quoted = ",".join(f"'{name}'" for name in names)
    return f"{key}=[{quoted}]" if isinstance(value, list) else f"{key}={quoted}"
