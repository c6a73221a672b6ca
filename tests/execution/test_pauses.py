"""Compiling is announced, and spoils neither a job's pace nor the time remaining."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from salexp._util.pauses import PAUSES
from salexp._util.progress import Progress
from salexp.estimators import trials
from salexp.estimators.cell import Stop
from salexp.estimators.plain import Counts
from salexp.execution.jobs import Job
from salexp.models.families import parity
from tests.named import cell_of


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr("tqdm.std.time", lambda: now[0])
    return now


def test_a_run_that_waited_for_the_compiler_sets_no_pace(clock, monkeypatch):
    simulate, compiles = trials.simulate, [True, False]

    def slowly(*arguments):
        if compiles.pop(0):
            with PAUSES.counting():
                clock[0] += 20
        clock[0] += 0.1
        return simulate(*arguments)

    cell, halt = replace(cell_of(parity(5), 20, "mld"), stop=Stop(max_trials=100)), np.zeros(1, np.uint8)
    simulate(cell, 0, 1, None, halt)
    monkeypatch.setattr("salexp.estimators.plain.simulate", slowly)
    job = Job(cell=cell, tally=Counts())
    job.take(next(job.runs(0, 1.0))._replace(size=10).perform(halt))
    assert (job.tally.trials, job.measured_pace) == (10, 0)
    job.take(next(job.runs(0, 1.0))._replace(size=10).perform(halt))
    assert job.measured_pace == pytest.approx(0.01, rel=0.01)


def test_the_time_remaining_leaves_out_compiling(clock, capsys):
    with Progress("simulating") as progress:
        progress.expect(4)
        with PAUSES.counting():
            clock[0] += 60
        progress.expect(0, done=1)
        assert "01:00 spent, ? remaining" in capsys.readouterr().err
        clock[0] += 2
        progress.expect(0, done=1)
    assert "01:02 spent, 00:04 remaining" in capsys.readouterr().err


def test_only_a_first_run_says_that_it_is_compiling(tmp_path):
    program = (
        "import logging; logging.basicConfig(level='INFO')\n"
        "import numpy as np; from salexp.sampling.binomials import binomials_for\n"
        "binomials_for(np.array([[0.5]]), 3, 3)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = [
        subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, check=True
        ).stderr
        for _ in range(2)
    ]
    assert [text.count(b"compiling") for text in said] == [1, 0]
