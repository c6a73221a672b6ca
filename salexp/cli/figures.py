"""Draw and check every claim of the paper; write README.md and figures/ under `out`.

only=NAME,NAME runs some, and takes your own copy of a study too. quick=true uses smaller sizes.
Any key of `salexp run` overrides every study. The exit status is 1 if a check comes out other than stated.
"""

import sys

from salexp.api.figures import VERB, sections_of, studies_for
from salexp.cli.arguments import parse
from salexp.composing.verbs import RUN
from salexp.composing.writing import written_out
from salexp.storage.configs import to_yaml


def main(arguments: list[str]) -> int:
    line = parse(VERB, arguments)
    studies, out = studies_for(line.request, [word for word in arguments if "=" in word])
    if line.shows_config:
        configs = {
            study.name: written_out(study.settings | {"out": out}, RUN, study.folders) for study in studies
        }
        print(to_yaml(configs), end="")
        return 0
    status = 0
    for section in sections_of(studies, out):
        print(f"{section.name:<14}{section.summary}", flush=True)
        for surprise in section.surprises:
            print(f"salexp: {section.name}: {surprise}", file=sys.stderr)
            status = 1
    print(out / "README.md")
    return status
