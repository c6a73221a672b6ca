"""Redraw the results under `out`, without sampling, with the view that the run saved.

all=true draws every cell in the store, and not only those of the last run.
"""

from salexp.api.plot import save_plots
from salexp.cli.config import load_study, parse_overrides
from salexp.errors import InputError
from salexp.planning.schema import OUT, VIEW_KEYS, Key
from salexp.planning.settings import check_keys, read
from salexp.planning.sweep import overridden
from salexp.storage.store import Store
from salexp.storage.table import frame_of, read_results, stored_rows

KEYS = {"out": OUT, "all": Key(bool, False), **VIEW_KEYS}


def main(arguments: list[str]) -> None:
    given = parse_overrides(arguments).settings
    check_keys(given, KEYS)
    options = read(given, KEYS)
    out = options["out"]
    if not options["all"]:
        frame = read_results(out)
    elif records := Store(out).records():
        frame = frame_of(stored_rows(records))
    else:
        raise InputError(f"out={out} holds no stored cells; `salexp run` stores them")
    saved = load_study(out / "config.yaml") if (out / "config.yaml").is_file() else {}
    for path in save_plots(frame, overridden(saved, given), out):
        print(path)
