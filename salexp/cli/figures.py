"""Draw and check every claim of the paper; write README.md and figures/ under `out`.

only=NAME,NAME runs some, and takes your own copy of a study too. quick=true uses smaller sizes.
Any key of `salexp run` overrides every study. The exit status is 1 if a check comes out other than stated.
"""

import shlex
import sys
from pathlib import Path

from salexp._util.cores import JOBS
from salexp._util.keys import Key, read
from salexp._util.parameters import File, Flag, Names
from salexp.api import run
from salexp.api.figures import Study, figures
from salexp.claims.claims import CLAIMS, OTHER_NAMES, quickened
from salexp.cli.config import parse_overrides, with_groups
from salexp.cli.studies import find_study, load_study
from salexp.errors import InputError, unknown
from salexp.planning.groups import check_keys
from salexp.planning.parts import overridden

_OWN_KEYS = {"only": Key(Names, CLAIMS), "quick": Key(Flag, False), "out": Key(File, Path("results"))}
KEYS = _OWN_KEYS | {"jobs": JOBS}
# These change no figure, and may hold a path or an address that the page must not.
_UNSHOWN = ("only", "out", "jobs", "backend")


def main(arguments: list[str]) -> int:
    command = parse_overrides(arguments)
    check_keys(
        command.settings, [*KEYS, *(key for key in run.KEYS if key not in run.SAVED_OPTIONS)], run.GROUPS
    )
    options = read(command.settings, KEYS)
    if not options["only"]:
        raise InputError(f"only= names no figure. Choices: {', '.join(CLAIMS)}")
    overrides = {key: value for key, value in command.settings.items() if key not in _OWN_KEYS}
    shown = [word for word in arguments if "=" in word and not word.lstrip("+").startswith(("-", *_UNSHOWN))]
    studies = []
    for name in dict.fromkeys(OTHER_NAMES.get(name, name) for name in options["only"]):
        if name not in CLAIMS and not Path(name).expanduser().is_file():
            raise unknown("figure", name, CLAIMS)
        path = find_study(name)
        settings, folders = load_study(path), (*command.folders, path.parent)
        settings = with_groups(
            overridden(quickened(settings) if options["quick"] else settings, overrides), folders
        )
        line = shlex.join(["salexp", "figures", f"only={Path(name).name}", *shown])
        studies.append(Study(name=path.stem, settings=settings, folders=folders, command=line))
    status = 0
    for section in figures(studies, options["out"]):
        print(f"{section.name:<14}{section.summary}", flush=True)
        for surprise in section.surprises:
            print(f"salexp: {section.name}: {surprise}", file=sys.stderr)
            status = 1
    print(options["out"] / "README.md")
    return status
