"""Real processes: killed, interrupted, run side by side, and on a dask cluster."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from salexp.cli.main import call
from salexp.storage.store import Store
from tests.commands import SALEXP, start

LONG = "family=parity d=30 n=100..400:100 stop.max_errors=null stop.max_trials=3e5 bounds=false"
# The command line, saving after every task: a brief run then has many saves for a kill to fall among.
EAGER = """
from salexp.cli.main import main
from salexp.execution import runner

runner.SAVE_SECONDS = 0
main()
"""
SLOW_PLUGIN = """
import os, pathlib, time

def pick(x, y, k):
    pathlib.Path(f"worker{os.getpid()}").touch()
    time.sleep(100)
"""
CLUSTER = """
import time
from distributed import LocalCluster

dashboards = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", **dashboards) as cluster:
    print(cluster.scheduler_address, flush=True)
    time.sleep(600)
"""


def wait_for(condition):
    """The limit only ends a hang; nothing here is timed."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def stored_trials():
    return sum(record.tallies[-1].trials for record in Store(Path("out")).records())


def start_eagerly(line):
    return start(line, program=[sys.executable, "-c", EAGER])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The table of a run that nothing disturbs."""
    out = tmp_path_factory.mktemp("whole")
    assert call(["run", *LONG.split(), "jobs=1", "plot=false", f"out={out}"]) == 0
    return pd.read_csv(out / "results.csv")


def test_kills_at_random_moments_lose_nothing(shell, whole):
    trials, rng = 0, random.Random(0)
    for _ in range(3):
        with start_eagerly(f"run {LONG} out=out plot=false jobs=1") as process:
            wait_for(lambda: stored_trials() > trials or process.poll() is not None)  # noqa: B023
            time.sleep(rng.random() / 2)
            process.kill()
        assert stored_trials() >= trials
        trials = stored_trials()
    pd.testing.assert_frame_equal(whole, shell.table(LONG))


@pytest.mark.parametrize("backend", ["local", "dask"])
def test_workers_end_with_a_killed_parent(shell, backend):
    Path("slow.py").write_text(SLOW_PLUGIN)
    with start(f"run decoder._target_=slow.pick n=3 jobs=2 backend={backend}") as process:
        wait_for(lambda: list(Path().glob("worker*")))
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert workers
    wait_for(lambda: not alive(workers))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "keys",
    ["family=parity k=3 d=9,6000 n=2000 decoder=mld", "study=study.yaml", "study=study.yaml backend=dask"],
)
def test_a_signal_inside_a_long_trial_saves_a_partial_table(shell, keys, signal_number):
    Path("slow.py").write_text(SLOW_PLUGIN)
    Path("study.yaml").write_text("decoder: [mld, {_target_: slow.pick}]\nn: 3")
    with start(f"run {keys} out=out jobs=2 stop.max_trials=1 bounds=false") as process:
        wait_for(lambda: stored_trials() and ("study" not in keys or list(Path().glob("worker*"))))
        os.killpg(process.pid, signal_number)
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "Traceback" not in message
    assert pd.read_csv("out/results.csv").status.tolist() == ["done", "partial"]


def test_sigterm_ends_a_python_script_after_saving_a_partial_table(shell):
    keys = "family='parity', k=3, d=[9, 6000], n=2000, decoder='mld', stop={'max_trials': 1}, bounds=False"
    with subprocess.Popen(
        [sys.executable, "-c", f"import salexp; salexp.run({keys}, jobs=2, out='out')"]
    ) as script:
        wait_for(stored_trials)
        script.terminate()
    assert script.returncode == -signal.SIGTERM
    assert pd.read_csv("out/results.csv").status.tolist() == ["done", "partial"]


def test_output_to_a_file_survives_a_narrow_encoding():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "D(P‖Q)" in subprocess.check_output([*SALEXP, "theory", "decoder=tree"], env=narrow).decode()


def test_two_runs_at_once_share_a_folder(shell):
    keys = "d=5..40 n=2..9 decoder=mld bounds=false plot=false"
    processes = [start(f"run {keys} out=out stop.max_errors={errors}") for errors in (20, 30)]
    assert [process.communicate(timeout=120) and process.returncode for process in processes] == [0, 0]
    assert {tuple(t.errors for t in record.finished) for record in Store(Path("out")).records()} == {(20, 30)}


def test_a_huge_cell_is_refused_under_a_memory_cap(shell):
    process = start(
        "run d=1e9 k=5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    )
    assert "8.33e+42 sets" in process.communicate(timeout=60)[1]
    assert process.returncode == 2


def test_dask_gives_the_same_table_even_when_a_worker_is_killed(shell, whole):
    with start_eagerly(f"run {LONG} out=out plot=false backend=dask jobs=2") as process:
        wait_for(lambda: stored_trials() > whole.trials.sum() / 20)
        busiest = max(psutil.Process(process.pid).children(), key=lambda child: child.cpu_times().user)
        assert stored_trials() < whole.trials.sum()
        busiest.kill()
        message = process.communicate(timeout=120)[1]
    assert process.returncode == 0, message
    pd.testing.assert_frame_equal(whole, pd.read_csv("out/results.csv"))


def test_a_task_that_always_kills_its_dask_worker_is_an_error(shell):
    Path("bad.py").write_text("import os\ndef pick(x, y, k): os._exit(1)")
    process = start("run decoder._target_=bad.pick n=3 backend=dask jobs=2")
    assert "kept killing its dask worker" in process.communicate(timeout=120)[1]
    assert process.returncode == 1


def test_losing_the_dask_scheduler_is_an_error_that_keeps_the_trials(shell):
    with subprocess.Popen([sys.executable, "-c", CLUSTER], stdout=subprocess.PIPE, text=True) as cluster:
        try:
            address = cluster.stdout.readline().strip()
            process = start(f"run {LONG} stop.max_trials=1e9 out=out backend=dask backend.address={address}")
            wait_for(stored_trials)
        finally:
            cluster.kill()
    message = process.communicate(timeout=120)[1]
    assert "scheduler was lost" in message and "Traceback" not in message
    assert process.returncode == 1
    assert pd.read_csv("out/results.csv").trials.sum() == stored_trials() > 0


def test_a_script_needs_no_main_guard_and_no_hydra(shell):
    Path("mine.py").write_text("def pick(x, y, k): return [0]")
    Path("script.py").write_text(
        "import sys, salexp\n"
        "frame = salexp.run(decoder={'_target_': 'mine.pick'}, n=[2, 3], jobs=2)\n"
        "print(len(frame), 'hydra' in sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "2 False\n"
