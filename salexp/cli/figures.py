"""Draw and check every claim of the paper; write README.md and figures/ under `out`.

only=NAME,NAME runs some, and takes your own copy of a study too. quick=true uses smaller sizes.
Any key of `salexp run` overrides every study. The exit status is 1 if a check comes out other than stated.
"""

import shlex
import sys
from pathlib import Path

from salexp._util.parameters import Names
from salexp.api.figures import Experiment
from salexp.claims.claims import NAMES, quickened
from salexp.claims.page import check_page, write_page
from salexp.cli.config import find_study, load_study, parse_overrides, with_groups
from salexp.errors import InputError, unknown
from salexp.planning.schema import CELL_KEYS, GROUPS, JOBS, VIEW_KEYS, Key
from salexp.planning.settings import check_keys, read
from salexp.planning.sweep import overridden

OWN_KEYS = {"only": Key(Names, NAMES), "quick": Key(bool, False), "out": Key(Path, Path("results"))}
KEYS = OWN_KEYS | {"jobs": JOBS}
# These change no figure, and may hold a path or an address that the page must not.
_UNSHOWN = ("only", "out", "jobs", "backend")


def main(arguments: list[str]) -> int:
    command = parse_overrides(arguments)
    check_keys(command.settings, [*KEYS, *CELL_KEYS, *VIEW_KEYS], GROUPS)
    options = read(command.settings, KEYS)
    overrides = {key: value for key, value in command.settings.items() if key not in OWN_KEYS}
    if not options["only"]:
        raise InputError(f"only= names no figure. Choices: {', '.join(NAMES)}")
    check_page(options["out"])
    experiments = {}
    for name in options["only"]:
        if name not in NAMES and not Path(name).expanduser().is_file():
            raise unknown("figure", name, NAMES)
        path = find_study(name)
        study, folders = load_study(path), (*command.folders, path.parent)
        settings = with_groups(
            overridden(quickened(study) if options["quick"] else study, overrides), folders
        )
        experiments[Path(name).name] = Experiment.of(path.stem, settings, folders)
    shown = [word for word in arguments if "=" in word and not word.lstrip("+").startswith(("-", *_UNSHOWN))]
    surprised = False
    for name, experiment in experiments.items():
        section = experiment.reproduce(
            options["out"], shlex.join(["salexp", "figures", f"only={name}", *shown])
        )
        page = write_page(options["out"], section)
        print(f"{section.name:<14}{section.summary}", flush=True)
        for surprise in section.surprises:
            print(f"salexp: {section.name}: {surprise}", file=sys.stderr)
            surprised = True
    print(page)
    return int(surprised)
