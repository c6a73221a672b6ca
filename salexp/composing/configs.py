"""Hydra's composition of the root config, a study, further groups, and each member of salexp's groups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.core_plugins.structured_config_source import StructuredConfigSource
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.default_element import ResultDefault
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from salexp._util.defaults import DEFAULTS, shipped_config
from salexp._util.keys import Settings, flatten, mapped
from salexp._util.resources import shipped
from salexp.composing.files import UNSET
from salexp.composing.sources import CHOSEN, GROUP_NAMES, ROOT, Folder, Primary
from salexp.composing.verbs import STUDY, Verb
from salexp.errors import InputError
from salexp.planning.groups import REQUIRED
from salexp.storage.configs import interpreted


class Configs:
    """The configs in the user's `folders`, and behind them salexp's own.

    This drives Hydra's loader, and not `hydra.compose`, which would ignore a user's file that is named like
    a built-in one, spend 30 ms on Hydra's own config, and fail inside another Hydra application.
    """

    def __init__(self, folders: Sequence[Path], study: Path | None, verb: Verb) -> None:
        self._study = study
        self._loader = ConfigLoaderImpl(ConfigSearchPathImpl())
        self._loader.repository.sources = [
            Primary(ROOT, shipped("configs") / "config.yaml", verb),
            *([Primary(study.name, study, verb)] if study else []),
            *(Folder(folder, verb) for folder in (*folders, shipped("configs"))),
            StructuredConfigSource(provider="schema", path="structured://"),
        ]
        self._repository = CachingConfigRepository(self._loader.repository)

    def options(self, group: str) -> list[str]:
        """The names of a group's members; none if it is no group."""
        return self._repository.get_group_options(group)

    def has(self, group: str, name: str) -> bool:
        return self._repository.config_exists(f"{group}/{name}")

    def settings(self, overrides: Sequence[str]) -> tuple[Settings, Settings]:
        """What the files set beyond the root's defaults, and which members their defaults lists choose.

        `overrides` are Hydra's, for groups. Members are composed apart, since several can share one run.
        """
        with _explained(f"{STUDY}={self._study}" if self._study else "the config"):
            listed = self._defaults_list(self._study.name if self._study else ROOT, overrides)
            files = [
                own for own in listed.defaults if str(own.config_path).partition("/")[0] not in GROUP_NAMES
            ]
            flat = flatten(self._merged(files))
        chosen = {
            group: name for group, name in listed.overrides.override_choices.items() if group in GROUP_NAMES
        }
        changed = {
            key: value
            for key, value in flat.items()
            if value != CHOSEN and (key not in DEFAULTS or repr(value) != repr(DEFAULTS[key]))
        }
        return changed, chosen

    def member(self, group: str, name: str) -> Settings:
        """A member of one of salexp's groups, written out in full."""
        with _explained(f"{group}={name}"):
            config = self._merged(self._defaults_list(f"{group}/{name}", []).defaults)
        member = config.pop(group, None) or {}
        if config:
            raise InputError(
                f"{group}/{name}.yaml sets {', '.join(config)}, but a {group} may set only its own keys; "
                "put the others in a study or an experiment"
            )
        return {"name": name, **member}

    def are_as_shipped(self, group: str, names: Sequence[str]) -> bool:
        """Whether these members compose to the defaults that salexp has without Hydra."""
        return all(
            repr(self.member(group, name)) == repr(shipped_config(f"{group}/{name}")) for name in names
        )

    def _defaults_list(self, primary: str, overrides: Sequence[str]) -> DefaultsList:
        parsed = OverridesParser.create().parse_overrides(list(overrides))
        return create_defaults_list(
            self._repository, primary, parsed, prepend_hydra=False, skip_missing=False
        )

    def _merged(self, defaults: list[ResultDefault]) -> Settings:
        config = self._loader._compose_config_from_defaults_list(defaults, self._repository)
        return mapped(_marked, OmegaConf.to_container(config, resolve=False))


def _marked(value: Any) -> Any:
    return REQUIRED if value == UNSET else interpreted(value)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except RecursionError as error:
        raise InputError(f"cannot compose {what}: a defaults list includes itself") from error
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = " ".join(str(error).partition("Config search path:")[0].split())
        raise InputError(f"cannot compose {what}: {cause}") from error
