"""From a request to a verb's settings: the configs, the overrides on top, and every `${...}` resolved."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from salexp._util.keys import Settings, flatten, has_interpolation
from salexp.composing.hydra_keys import without_hydra_keys
from salexp.composing.members import with_members, without_keys
from salexp.composing.studies import find_study, without_foreign_keys, without_stopping_rule
from salexp.composing.verbs import STUDY, Request, Verb
from salexp.errors import InputError
from salexp.planning.groups import REQUIRED, check_keys
from salexp.planning.parts import CASES, CLAIM, PARTS, cases_of, common, overridden, parts_of
from salexp.storage.configs import interpreted
lazy from salexp.composing.choices import Choices
lazy from salexp.composing.configs import Configs
lazy from salexp.composing.interpolation import Resolver

# What has one value for all parts of a study.
_OF_THE_JOB = ("out", "jobs", "plot", "bounds", "shard", "backend", "format", CLAIM)


class Composed(NamedTuple):
    settings: Settings
    folders: tuple[Path, ...]  # where the user's own configs and plug-ins are
    unresolved: Settings  # the settings, with each ${...} as it was written


def from_python(verb: Verb, settings: Mapping[str, Any] | None, keys: Mapping[str, Any]) -> Composed:
    """The settings of a call. Unless it names a study or has a `${...}`, they are as given."""
    if not isinstance(settings, Mapping | None):
        raise InputError(f"give keys, by name or in a dict, and not a {type(settings).__name__}")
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
    typed = without_hydra_keys(request.overrides)
    study = find_study(typed.pop(STUDY, None), request.folders)
    folders = (*request.folders, *([study.parent] if study else []))
    configs = Configs(folders, study, verb)
    choices, variants = Choices.of(replace(request, overrides=typed), verb, configs), {}
    for label, overrides in choices.compositions():
        files, members = configs.settings(overrides)
        choices.check_packages(files, verb)
        files = adjust(without_stopping_rule(without_hydra_keys(files), verb))
        settings = with_members(overridden(files, choices.values), members, configs, verb, folders)
        variants[label] = without_keys(settings, choices.deleted_values, choices.values, verb)
    unresolved = _as_parts(variants)
    _check_given(unresolved)
    settings = _resolved(unresolved, verb, folders) if has_interpolation(unresolved) else unresolved
    settings = without_foreign_keys(settings, typed, verb)
    _check_keys(settings, verb)
    return Composed(settings=settings, folders=folders, unresolved=unresolved)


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
            if STUDY in case:
                raise InputError(f"a file cannot set {STUDY}; to build on another, list it in `defaults`")
            check_keys(case, [*verb.keys, STUDY], verb.groups)
        for key in {key for case in part.get(CASES, ()) for key in flatten(case)}:
            if key not in verb.sweeping and key.partition(".")[0] not in ("family", "regime", "decoder"):
                raise InputError(f"{key} cannot differ between {CASES}")
