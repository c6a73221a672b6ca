"""From a request to a verb's settings: the configs, the overrides on top, and every `${...}` resolved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from salexp._util.keys import Interpolation, Settings, flatten, has_interpolation
from salexp._util.resources import shipped
from salexp.composing.hydra_keys import without_hydra_keys
from salexp.composing.members import with_members, without_keys
from salexp.composing.verbs import RUN, STUDY, Verb
from salexp.errors import InputError, unknown
from salexp.planning.groups import REQUIRED, check_keys
from salexp.planning.parts import CASES, CLAIM, PARTS, as_cases, cases_of, common, overridden, parts_of
from salexp.storage.configs import interpreted

if TYPE_CHECKING:
    from salexp.composing.configs import Configs

# What has one value for all parts of a study.
_OF_THE_JOB = ("out", "jobs", "plot", "bounds", "shard", "backend", "format", CLAIM)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a user typed."""

    overrides: Settings = field(default_factory=dict)
    added: frozenset[str] = frozenset()  # the overrides that began with +
    deleted: tuple[str, ...] = ()  # the keys after ~
    folders: tuple[Path, ...] = ()  # from --config-dir


class Composed(NamedTuple):
    settings: Settings
    folders: tuple[Path, ...]  # where the user's own configs and plug-ins are
    unresolved: Settings  # the settings, with each ${...} as it was written


def from_python(verb: Verb, settings: Mapping[str, Any] | None, keys: Mapping[str, Any]) -> Composed:
    """The settings of a call. Unless it names a study or has a `${...}`, they are as given."""
    given = {
        key: interpreted(value) if key in verb.sweeping else value
        for key, value in (flatten(settings or {}) | flatten(keys)).items()
    }
    if given.get(STUDY) is not None or has_interpolation(given):
        return compose(Request(overrides=given), verb)
    given.pop(STUDY, None)
    _check_keys(given, verb)
    return Composed(settings=given, folders=(), unresolved=given)


def compose(request: Request, verb: Verb, adjust: Callable[[Settings], Settings] = dict) -> Composed:
    """The verb's settings, with all keys checked. `adjust` changes what the files give, before overrides."""
    from salexp.composing.configs import Configs

    typed = without_hydra_keys(request.overrides)
    study = find_study(typed.pop(STUDY, None), request.folders)
    folders = (*request.folders, *([study.parent] if study else []))
    configs = Configs(folders, study, verb)
    typed = {key: _unglobbed(key, value, configs) for key, value in typed.items()}
    picks = {key: typed.pop(key) for key in list(typed) if _is_own_group(key, verb, configs)}
    dropped = [key for key in request.deleted if _is_own_group(key, verb, configs)]
    request = replace(request, overrides=typed, folders=folders)

    variants = {}
    for names in product(*(value if isinstance(value, list) else [value] for value in picks.values())):
        chosen = [_override(key, name, request) for key, name in zip(picks, names, strict=True)]
        label = " ".join(
            str(name) for name, value in zip(names, picks.values(), strict=True) if value != name
        )
        files, members = configs.settings(
            [*chosen, *(f"~{key}" for key in dropped), *_members(typed, configs)]
        )
        _check_packages(files, picks, verb)
        files = adjust(_for_verb(without_hydra_keys(files), verb))
        deleted = [key for key in request.deleted if key not in dropped]
        settings = with_members(overridden(files, typed), members, configs, verb, folders)
        variants[label] = without_keys(settings, deleted, typed, verb)
    unresolved = _as_parts(variants)
    if PARTS in unresolved and not verb.runs_studies:
        raise InputError("the study has several parts, which only `salexp run` takes")
    _check_given(unresolved)
    settings = _resolved(unresolved, verb, folders) if has_interpolation(unresolved) else unresolved
    if not verb.runs_studies:
        # A study is written for `run`, and other verbs take what concerns them.
        foreign = {key for case in cases_of(settings) for key in case if RUN.has(key) and not verb.has(key)}
        foreign -= typed.keys()
        settings = as_cases(
            [{k: v for k, v in case.items() if k not in foreign} for case in cases_of(settings)]
        )
    _check_keys(settings, verb)
    return Composed(settings=settings, folders=folders, unresolved=unresolved)


def find_study(name: object, folders: tuple[Path, ...] = ()) -> Path | None:
    """A YAML file, one in `folders`, or one of salexp's own. With no name, the first config.yaml there."""
    if isinstance(name, Interpolation):
        from salexp.composing.interpolation import Resolver

        name = Resolver(verb=RUN, folders=()).once({STUDY: name}, [STUDY])[STUDY]
    stem = "config" if name is None else str(name).removesuffix(".yaml")
    places = [folder / f"{stem}.yaml" for folder in folders]
    if name is not None:
        places = [Path(str(name)).expanduser(), *places, shipped("experiments") / f"{name}.yaml"]
    path = next((path.resolve() for path in places if path.is_file()), None)
    if path is None and name not in (None, "config"):
        own = ", ".join(sorted(path.stem for path in shipped("experiments").glob("*.yaml")))
        raise InputError(f"study={name} is no file, nor one of salexp's own: {own}")
    return None if path == shipped("configs") / "config.yaml" else path


def _unglobbed(key: str, value: Any, configs: "Configs") -> Any:
    from hydra.core.override_parser.types import Glob

    if not isinstance(value, Glob):
        return value
    if not (options := configs.options(key)):
        raise InputError(f"glob() picks from a group such as decoder, and {key} is none")
    if not (names := value.filter(options)):
        raise unknown(f"{key} to match", ",".join(value.include), options)
    return names


def _is_own_group(key: str, verb: Verb, configs: "Configs") -> bool:
    """Whether a key names a group of the user's, such as `experiment`."""
    return key not in verb.known and not RUN.has(key) and bool(configs.options(key.partition("@")[0]))


def _override(group: str, name: object, request: Request) -> str:
    quoted = str(name).replace("'", r"\'")
    return f"{'+' if group in request.added else ''}{group}='{quoted}'"


def _members(typed: Settings, configs: "Configs") -> list[str]:
    """The members that are typed, for a defaults list that refers to them."""
    names = {group.name: typed.get(group.name) for group in RUN.groups}
    single = {group: name for group, name in names.items() if isinstance(name, str)}
    return [_override(group, name, Request()) for group, name in single.items() if configs.has(group, name)]


def _check_packages(files: Settings, picks: Settings, verb: Verb) -> None:
    for key in files:
        group, _, inner = key.partition(".")
        if group in picks and key not in verb.known and (verb.has(inner) or RUN.has(inner)):
            raise InputError(
                f"the files in {group}/ set {inner}, so they must start with `# @package _global_`"
            )


def _for_verb(files: Settings, verb: Verb) -> Settings:
    """A study's stopping rule, method and claim are meant for `run`, unless it has another verb's keys."""
    if verb.runs_studies or any(key in verb.keys and key != "format" and not RUN.has(key) for key in files):
        return files
    cases = [
        {key: value for key, value in case.items() if not key.startswith(("stop.", "method", CLAIM))}
        for case in cases_of(files)
    ]
    return as_cases(cases)


def _as_parts(variants: dict[str, Settings]) -> Settings:
    """A sweep over a group of the user's is a study with a part for each choice."""
    if len(variants) == 1:
        return next(iter(variants.values()))
    shared = common(list(variants.values()))
    parts = {name: {k: v for k, v in own.items() if k not in shared} for name, own in variants.items()}
    for key in {key for part in parts.values() for key in part}:
        if key.partition(".")[0] in (PARTS, *_OF_THE_JOB):
            raise InputError(
                f"{' and '.join(parts)} differ in {key}, but a sweep is one job; run them one by one"
            )
    return shared | {PARTS: parts}


def _check_given(settings: Settings) -> None:
    for part in parts_of(settings).values():
        for case in cases_of(part):
            for key in (key for key, value in case.items() if value is REQUIRED):
                raise InputError(f"the config leaves {key} as ???; give {key}=")


def _resolved(settings: Settings, verb: Verb, folders: tuple[Path, ...]) -> Settings:
    from salexp.composing.interpolation import Resolver

    resolver = Resolver(verb=verb, folders=folders)
    if PARTS not in settings:
        return resolver.resolved(settings)
    shared = {key: value for key, value in settings.items() if key != PARTS}
    of_job = [key for key in shared if key.partition(".")[0] in _OF_THE_JOB]
    job = {key: shared[key] for key in of_job} | resolver.once(shared, of_job)
    parts = {name: resolver.resolved(part) for name, part in parts_of(settings | job).items()}
    return job | {PARTS: parts}


def _check_keys(settings: Settings, verb: Verb) -> None:
    for part in parts_of(settings).values() if verb.runs_studies else [settings]:
        for case in cases_of(part):
            check_keys(case, [*verb.keys, STUDY], verb.groups)
        for key in {key for case in part.get(CASES, ()) for key in flatten(case)}:
            if key not in verb.sweeping and key.partition(".")[0] not in ("family", "regime", "decoder"):
                raise InputError(f"{key} cannot differ between {CASES}")
