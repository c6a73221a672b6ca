"""The `jobs` key: how many cores to use."""

import os
from typing import Annotated

lazy from joblib import cpu_count

from salexp._util.defaults import DEFAULTS
from salexp._util.keys import Key
from salexp._util.parameters import Within
from salexp.errors import InputError

JOBS = Key(Annotated[int, Within(-4096, 4096)] | None, DEFAULTS["jobs"])


def cores(jobs: int | None = None) -> int:
    """As in joblib, -1 is all cores and -2 all but one. Under Slurm, all means those of the task."""
    if jobs == 0:
        raise InputError("jobs=0 must be at least 1, or -1 for all cores, or -2 for all but one")
    if jobs is not None and jobs > 0:
        return jobs

    available, granted = cpu_count(), os.environ.get("SLURM_CPUS_PER_TASK", "")
    if granted.isdecimal():
        available = min(available, int(granted))
    return max(1, available + 1 + (jobs or -1))
