"""A study's settings: in named parts, each perhaps a list of cases, with overrides laid on top."""

from collections.abc import Callable, Mapping, Sequence

from salexp._util.keys import Settings, flatten, is_member
from salexp.errors import InputError
from salexp.planning.groups import entries_in, keywords_of
from salexp.planning.schema import FAMILY, REGIME

PARTS = "parts"  # named sweeps, each with its own rows and plot
CASES = "cases"  # values of several keys that go together, in place of all their combinations
CLAIM = "claim"
_EXCLUSIVE = {group.name: group for group in (FAMILY, REGIME)}


def parts_of(settings: Settings) -> dict[str | None, Settings]:
    """A study's named parts, each laid over the settings that they share; or the whole study, unnamed."""
    shared = {key: value for key, value in settings.items() if key not in (PARTS, CLAIM)}
    return {name: overridden(shared, part) for name, part in own_parts(settings).items()} or {None: shared}


def own_parts(settings: Settings) -> dict[str, Settings]:
    """What each part sets for itself."""
    parts = settings.get(PARTS) or {}
    if not isinstance(parts, Mapping) or not all(isinstance(part or {}, Mapping) for part in parts.values()):
        raise InputError(
            f"parts must map names to settings, as in `parts: {{small: {{d: 10}}}}`, not be {parts}"
        )
    return {str(name): flatten(part or {}) for name, part in parts.items()}


def cases_of(settings: Settings) -> list[Settings]:
    """Each case laid over the settings that they share; or the settings, if they have no cases."""
    shared = {key: value for key, value in settings.items() if key != CASES}
    return [overridden(shared, case) for case in own_cases(settings)] or [shared]


def own_cases(settings: Settings) -> list[Settings]:
    """What each case sets for itself."""
    cases = settings.get(CASES) or []
    if not isinstance(cases, list | tuple) or not all(isinstance(case, Mapping) for case in cases):
        raise InputError(f"cases must list settings, as in `cases: [{{n: 10, d: 20}}]`, not be {cases}")
    return [flatten(case) for case in cases]


def as_cases(cases: Sequence[Settings]) -> Settings:
    """The reverse of `cases_of`."""
    shared = common(cases)
    rests = ({key: value for key, value in case.items() if key not in shared} for case in cases)
    distinct = list({repr(rest): rest for rest in rests}.values())
    return shared | {CASES: distinct} if len(distinct) > 1 else shared


def common(several: Sequence[Settings]) -> Settings:
    """The keys that all have, with one value."""
    first, *others = several
    return {
        key: value
        for key, value in first.items()
        if all(key in other and (other[key] is value or repr(other[key]) == repr(value)) for other in others)
    }


def each_section(change: Callable[[Settings], Settings], settings: Settings) -> Settings:
    """`change` applied to what the study, each part and each case set for themselves."""
    changed = change(settings)
    if parts := own_parts(changed):
        changed = changed | {PARTS: {name: each_section(change, part) for name, part in parts.items()}}
    if cases := own_cases(changed):
        changed = changed | {CASES: [change(case) for case in cases]}
    return changed


def overridden(settings: Settings, overrides: Settings) -> Settings:
    """`overrides` laid over a study, its parts and its cases."""
    merged = {key: value for key, value in settings.items() if not _is_displaced(key, settings, overrides)}
    if (parts := own_parts(settings)) and PARTS not in overrides:
        merged[PARTS] = {name: overridden(part, overrides) for name, part in parts.items()}
    if cases := own_cases(settings):
        merged[CASES] = [_overridden_case(case, overrides) for case in cases]
    return merged | overrides


def _overridden_case(case: Settings, overrides: Settings) -> Settings:
    groups = {key.partition(".")[0] for key in case}
    return overridden(case, {key: own for key, own in overrides.items() if key.partition(".")[0] in groups})


def _is_displaced(key: str, settings: Settings, overrides: Settings) -> bool:
    """Whether a key belongs to a member of a group that the overrides replace."""
    group, _, parameter = key.partition(".")
    if not parameter:
        return f"{group}._target_" in overrides and f"{group}._target_" not in settings
    if overrides.get(group) in (None, settings.get(group)):
        return False
    # Decoders share their parameters, so those outlast a change of decoder.
    if parameter == "_target_" or group not in _EXCLUSIVE:
        return parameter == "_target_"
    if group in settings or f"{group}._target_" in settings:
        return True
    # It is for whichever member is chosen, unless none of them can have it.
    names = [entry.get("name") if is_member(entry) else entry for entry in entries_in(overrides[group])]
    built_in = _EXCLUSIVE[group].members
    takers = {name for name, member in built_in.items() if parameter in keywords_of(member)}
    return bool(takers) and all(isinstance(name, str) and name in built_in.keys() - takers for name in names)
