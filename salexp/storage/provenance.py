"""provenance.yaml: the commands that filled a folder, with the versions and the processor that ran them."""

import platform
import re
from pathlib import Path
lazy from importlib.metadata import requires, version

import numpy as np
import yaml

from salexp._util.keys import Settings
from salexp.storage.folder import is_ours, write_output
from salexp.storage.store import Store

PROVENANCE = "provenance.yaml"


def this_run(command: str) -> Settings:
    libraries = [re.split(r"[^\w-]", line)[0] for line in requires("salexp") or () if "extra" not in line]
    return {
        "command": command,
        "versions": {"python": platform.python_version(), **{n: version(n) for n in ("salexp", *libraries)}},
        "processor": _processor(),
        "system": platform.system(),
    }


def _processor() -> str:
    """Its model and its widest vectors. On Linux, `platform` does not know the model."""
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    vectors = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return " ".join([model[1] if model else platform.processor(), platform.machine(), *vectors[-1:]])


def runs_in(out: Path) -> list[Settings]:
    path = out / PROVENANCE
    return yaml.safe_load(path.read_bytes()) if is_ours(path) else []


def record_runs(out: Path, runs: list[Settings]) -> None:
    """Add those that are new. Earlier ones stay, as their trials do."""
    with Store(out).locked():
        earlier = runs_in(out)
        merged = list({repr(run): run for run in [*earlier, *runs]}.values())
        if merged != earlier:
            write_output(out / PROVENANCE, yaml.safe_dump(merged, sort_keys=False, width=1000).encode())
