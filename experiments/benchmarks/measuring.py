"""Clocks, commands and the lines of the report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Line:
    work: str
    against: str
    theirs: str
    ours: str
    ratio: float | None = None
    target: str = ""
    agrees: bool | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.3g}"
        agrees = {None: "", True: "yes", False: "NO"}[self.agrees]
        return (
            f"| {' | '.join((self.work, self.against, self.theirs, self.ours, ratio, self.target, agrees))} |"
        )


HEADER = "| work | against | theirs | ours | ratio | target | same answer |\n|---|---|--:|--:|--:|--:|---|"


def race(
    work: str, against: str, theirs: float, ours: float, target: str = "", agrees: bool | None = None
) -> Line:
    return Line(work, against, duration(theirs), duration(ours), theirs / ours, target, agrees)


def duration(seconds: float) -> str:
    unit, scale = next(
        ((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= s), ("ns", 1e-9)
    )
    return f"{seconds / scale:.3g} {unit}"


def best_time(call: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least wall time of a few calls, and what the last returned."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - started)
    return min(times), answer


def best_times(calls: list[Callable[[], Any]], repeats: int) -> list[float]:
    """The least wall time of each, taking turns so that a busy spell slows them alike."""
    rounds = [[best_time(call, 1)[0] for call in calls] for _ in range(repeats)]
    return [min(own) for own in zip(*rounds, strict=True)]


@dataclass(frozen=True)
class Finished:
    seconds: float
    megabytes: float
    output: str
    table: Any


def salexp(line: str, folder: Path | None = None, **environment: str) -> Finished:
    """Run the command line in `folder`, by default an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        folder = folder or Path(empty)
        peak = Path(empty, "peak")
        # A child inherits its parent's peak memory, so a small process in between does the measuring.
        command = [
            sys.executable,
            "-S",
            "-c",
            _MEASURE,
            str(peak),
            sys.executable,
            "-m",
            "salexp",
            *line.split(),
        ]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"salexp {line} failed: {done.stderr}")
        seconds, kilobytes = map(float, peak.read_text().split())
        table = folder / "results/run/results.csv"
        return Finished(
            seconds, kilobytes / 1024, done.stdout, pd.read_csv(table) if table.exists() else None
        )


_MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(status != 0)
"""


def rates_agree(first: float, first_trials: int, second: float, second_trials: int) -> bool:
    pooled = (first * first_trials + second * second_trials) / (first_trials + second_trials)
    variance = pooled * (1 - pooled) * (1 / first_trials + 1 / second_trials)
    return abs(first - second) <= 4 * variance**0.5 + 1 / min(first_trials, second_trials)
