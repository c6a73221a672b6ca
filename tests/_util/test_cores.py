import pytest

from salexp._util.cores import cores


@pytest.mark.parametrize(
    ("jobs", "granted", "expected"),
    [
        (None, "", 16),
        (-1, "", 16),
        (-2, "", 15),
        (-99, "", 1),
        (None, "4", 4),
        (-2, "4", 3),
        (None, "64", 16),
        (7, "4", 7),
    ],
)
def test_jobs_count_as_in_joblib_within_what_slurm_grants(monkeypatch, jobs, granted, expected):
    monkeypatch.setattr("salexp._util.cores.cpu_count", lambda: 16)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", granted)
    assert cores(jobs) == expected


def test_a_run_takes_all_cores_but_one(shell):
    assert len(shell.table("n=3 jobs=-2")) == 2
