"""Running the command line: in this process, which is quick, or as a real one."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from salexp.cli.main import call

SALEXP = [sys.executable, "-m", "salexp"]


class Shell:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, line, *more, status=0):
        """Standard output on success, and standard error otherwise."""
        self.capsys.readouterr()
        ended = call([*line.split(), *map(str, more)])
        printed = self.capsys.readouterr()
        assert ended == status, printed.err
        return printed.err if status else printed.out

    def json(self, line, *more):
        return json.loads(self(line, "format=json", *more), parse_constant=pytest.fail)

    def table(self, keys, *more, out="out"):
        self(f"run plot=false out={out} {keys}", *more)
        return pd.read_csv(f"{out}/results.csv")


def start(line, program=SALEXP, **options):
    """A real process, in a session of its own so that it and its workers can be signalled and found."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen([*program, *line.split()], text=True, start_new_session=True, **pipes, **options)
