"""Settings with every default filled in, as `--cfg job` prints them and a run saves them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from salexp._util.keys import Key, Settings, has_interpolation, mapped, nested, read
from salexp.composing.verbs import Verb
from salexp.planning.groups import Group, members_of
from salexp.planning.parts import CASES, PARTS, as_cases, cases_of, parts_of
from salexp.planning.schema import CELL_GROUPS, CELL_KEYS
from salexp.planning.sweep import axis_of
from salexp.planning.values import values_of
from salexp.plots.view import VIEW_KEYS


def written_out(settings: Settings, verb: Verb, folders: tuple[Path, ...] = ()) -> Settings:
    """The value of each of the verb's keys, checked. The result is itself a study, with the same cells."""
    in_parts = {key: own for key, own in verb.keys.items() if key in (*CELL_KEYS, *VIEW_KEYS, *verb.sweeping)}
    groups = [group for group in verb.groups if group in CELL_GROUPS]
    parts = {}
    for name, part in parts_of(settings).items():
        flat = as_cases([_values(case, groups, in_parts, verb, folders) for case in cases_of(part)])
        parts[name] = nested(flat) | ({CASES: list(map(nested, flat[CASES]))} if CASES in flat else {})
    of_job = {key: own for key, own in verb.keys.items() if key not in in_parts}
    others = [group for group in verb.groups if group not in groups]
    return parts.get(None, {PARTS: parts}) | nested(_values(settings, others, of_job, verb, folders))


def _values(
    settings: Settings,
    groups: Sequence[Group],
    keys: Mapping[str, Key],
    verb: Verb,
    folders: tuple[Path, ...],
) -> Settings:
    axes = {group.name: [member.entry for member in members_of(group, settings, folders)] for group in groups}
    for key, own in keys.items():
        if key in verb.sweeping:
            given = settings.get(key, own.default)
            axes[key] = axis_of(key, settings) if key in CELL_KEYS else values_of(key, given, own.annotation)
        else:
            axes[key] = [
                settings[key] if has_interpolation(settings.get(key)) else read(settings, {key: own})[key]
            ]
    single = {key: values[0] if len(values) == 1 else values for key, values in axes.items()}
    return mapped(lambda value: str(value) if isinstance(value, Path) else value, single)
