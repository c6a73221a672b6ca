"""Finding a study, and what of it concerns a verb other than `run`."""

from collections.abc import Callable
from pathlib import Path

from salexp._util.keys import Interpolation, Settings
from salexp._util.parameters import show
from salexp._util.resources import shipped
from salexp.composing.verbs import RUN, STUDY, Verb
from salexp.errors import InputError
from salexp.planning.groups import members_of
from salexp.planning.parts import CLAIM, PARTS, as_cases, cases_of
from salexp.planning.schema import FAMILY, REGIME
from salexp.planning.sweep import axis_of
lazy from salexp.composing.interpolation import Resolver

# A study may serve `samplesize` as well.
_OF_SAMPLESIZE = ("target", "max_n")


def find_study(name: object, folders: tuple[Path, ...] = ()) -> Path | None:
    """A YAML file, one in `folders`, or one of salexp's own. With no name, the first config.yaml there."""
    if isinstance(name, Interpolation):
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


def without_stopping_rule(files: Settings, verb: Verb) -> Settings:
    """A study's stopping rule, method and claim are meant for `run`, unless it is written for this verb."""
    if verb.runs_studies or any(key in files and key in verb.keys for key in _OF_SAMPLESIZE):
        return files
    return _without(files, lambda key: key.startswith(("stop.", "method", CLAIM)))


def without_foreign_keys(settings: Settings, typed: Settings, verb: Verb) -> Settings:
    """Without what the files set for other verbs."""
    if verb.runs_studies:
        return settings
    if PARTS in settings:
        raise InputError("the study has several parts, which only `salexp run` takes")
    if verb.has(FAMILY.name):
        for case in cases_of(settings):
            _check_same_question(case, typed, verb)
    return _without(
        settings, lambda key: (RUN.has(key) or key in _OF_SAMPLESIZE) and not (verb.has(key) or key in typed)
    )


def _check_same_question(case: Settings, typed: Settings, verb: Verb) -> None:
    """Refuse to drop a key without which the answer would be about another experiment."""
    if not verb.has("ratio") and "ratio" not in typed and axis_of("ratio", case) != [1]:
        raise InputError(
            f"the study has ratio={show(case['ratio'])}, but this verb answers only for equal classes; "
            "add ~ratio to ask about those"
        )
    if not verb.has(REGIME.name) and REGIME.name not in typed:
        for regime in (member() for member in members_of(REGIME, case)):
            if regime.growing:
                raise InputError(
                    f"the study has regime={regime.name}, in which {regime.growing} grows with n, but this "
                    f"verb answers only for a fixed {regime.growing}; add ~regime and give {regime.growing}="
                )


def _without(settings: Settings, goes: Callable[[str], bool]) -> Settings:
    return as_cases([{key: own for key, own in case.items() if not goes(key)} for case in cases_of(settings)])
