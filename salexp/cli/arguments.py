"""From a command line to settings."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salexp._util.keys import Settings, flatten
from salexp.cli.output import FORMAT
from salexp.composing.hydra_keys import EQUIVALENTS
from salexp.composing.settings import Composed, compose
from salexp.composing.verbs import STUDY, Request, Verb
from salexp.composing.writing import written_out
from salexp.errors import InputError
from salexp.storage.configs import interpreted, to_yaml
lazy from salexp.composing.grammar import parsed

# A later value would replace the earlier one, and so change an analysis unseen.
_ONCE_ONLY = {"given", "include", "exclude", "cut", "na"}
_FOLDER_FLAGS = ("--config-dir", "-cd", "--config-path", "-cp")


class Finished(Exception):
    """The command has done all that was asked, as with --cfg."""


@dataclass(frozen=True, kw_only=True)
class CommandLine:
    request: Request
    shows_config: bool
    resolves: bool


def settings_for(verb: Verb, arguments: list[str]) -> Composed:
    """The verb's settings. With --cfg, they are printed and the command ends."""
    line = parse(verb, arguments)
    composed = compose(line.request, verb)
    if line.shows_config:
        settings = composed.settings if line.resolves else composed.unresolved
        config = written_out(verb.with_decoder(settings), verb, composed.folders)
        print(to_yaml({key: value for key, value in config.items() if key != FORMAT}), end="")
        raise Finished
    return composed


def as_typed(name: str, arguments: list[str]) -> str:
    return shlex.join(["salexp", name, *arguments])


def parse(verb: Verb, arguments: list[str]) -> CommandLine:
    overrides: Settings = {}
    added, deleted, folders, flags = set(), [], [], set()
    words = iter(arguments)
    for word in words:
        key, equals, text = word.partition("=")
        if word in ("-m", "--multirun", "--resolve"):
            flags.add(word)  # sweeps always run inside one job
        elif key in _FOLDER_FLAGS:
            folders.append(_folder(key, text or next(words, "")))
        elif key in ("--cfg", "-c"):
            if (shown := text or next(words, "job")) not in ("job", "all"):
                raise InputError(f"{key} must be followed by job, not by {shown}")
            flags.add("--cfg")
        elif key in ("--config-name", "-cn"):
            overrides[STUDY] = text or next(words, "")
        elif word.startswith("~"):
            if equals:
                raise InputError(f"{word} deletes a key, whatever its value; write {key}")
            deleted.append(key[1:])
        elif not equals or word.startswith("-"):
            raise InputError(
                f"{word!r} is not KEY=VALUE, ~KEY, -m, --config-dir, --config-name, --cfg or --resolve"
            )
        else:
            key = key.lstrip("+")
            if word.startswith(f"+{key}"):
                added.add(key)
            value = _value(key, text, verb)
            if key in _ONCE_ONLY and key in overrides:
                both = ",".join(dict.fromkeys([*overrides[key], *value]))
                raise InputError(f"{key}= is repeated; list its values once, as in {key}={both}")
            overrides |= flatten({key: value})
    if flags & {"--cfg", "--resolve"} == {"--resolve"}:
        raise InputError("--resolve goes with --cfg job")
    request = Request(
        overrides=overrides, added=frozenset(added), deleted=tuple(deleted), folders=tuple(folders)
    )
    return CommandLine(request=request, shows_config="--cfg" in flags, resolves="--resolve" in flags)


def _folder(flag: str, name: str) -> Path:
    folder = Path(name).expanduser()
    if not name or not folder.is_dir():
        raise InputError(f"{flag} {name} is not a folder")
    return folder.resolve()


def _value(key: str, text: str, verb: Verb) -> Any:
    """Hydra's grammar breaks on what paths and column names may hold, so those are taken as typed."""
    own = EQUIVALENTS.get(key, key)
    if verb.is_text_list(own):
        inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        items = re.findall(r"""\s*"[^"]*"\s*|\s*'[^']*'\s*|[^,]+""", inner)
        return [_text(own, item.strip(), verb) for item in items]
    lists_plugins = key in ("family", "decoder") and ".py:" in text and not text.startswith(("{", "["))
    if verb.is_text(own) or lists_plugins:
        return _text(own, text, verb)

    return parsed(key, text)


def _text(key: str, text: str, verb: Verb) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    if (verb.is_path(key) or key == "shard") and "${" in text and not Path(text).expanduser().exists():
        return interpreted(text)
    return text
