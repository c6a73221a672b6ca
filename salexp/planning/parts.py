"""A study's settings: in named parts, and with overrides laid on top."""

from collections.abc import Mapping

from salexp._util.keys import Settings, flatten
from salexp.errors import InputError


def parts_of(settings: Settings) -> dict[str | None, Settings]:
    """A study's named parts, each laid over the settings that they share; or the whole study, unnamed."""
    shared = {key: value for key, value in settings.items() if key not in ("parts", "claim")}
    return {name: overridden(shared, part) for name, part in own_parts(settings).items()} or {None: shared}


def own_parts(settings: Settings) -> dict[str, Settings]:
    """What each part sets for itself."""
    parts = settings.get("parts") or {}
    if not isinstance(parts, Mapping) or not all(isinstance(part or {}, Mapping) for part in parts.values()):
        raise InputError(
            f"parts must map names to settings, as in `parts: {{small: {{d: 10}}}}`, not be {parts}"
        )
    return {str(name): flatten(part or {}) for name, part in parts.items()}


def overridden(settings: Settings, overrides: Settings) -> Settings:
    """`overrides` laid over a study and its parts."""
    merged = {key: value for key, value in settings.items() if not _is_displaced(key, settings, overrides)}
    merged |= overrides
    if (parts := own_parts(settings)) and "parts" not in overrides:
        merged["parts"] = {name: overridden(part, overrides) for name, part in parts.items()}
    return merged


def _is_displaced(key: str, settings: Settings, overrides: Settings) -> bool:
    """Whether a key belongs to a member of a group that the overrides replace."""
    group, _, parameter = key.partition(".")
    if not parameter:
        return f"{group}._target_" in overrides and f"{group}._target_" not in settings
    is_replaced = overrides.get(group) not in (None, settings.get(group))
    # Decoders share their parameters, so those outlast a change of decoder.
    return is_replaced and (group in ("family", "regime") or parameter == "_target_")
