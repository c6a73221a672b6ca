"""The `salexp` command: picks the verb, and turns errors into messages and exit statuses."""

import gc
import importlib
import logging
import os
import signal
import sys
from contextlib import suppress
lazy from importlib.metadata import version

from salexp._util.signals import interrupt
from salexp.errors import InputError, RunError, notices, unknown
lazy from salexp.cli.arguments import Finished
lazy from salexp.cli.usage import usage

VERBS = {
    "run": "measure error rates over a sweep, and plot them beside the bounds",
    "plot": "redraw stored results, without sampling",
    "compare": "test which of two decoders errs more, on the trials that both ran",
    "theory": "print a model's constants, exponents, thresholds and verdict",
    "samplesize": "find the n from which the error stays under a target",
    "figures": "draw and check every claim of the paper",
    "decode": "find the k columns that tell two classes apart in your own data",
    "merge": "join the results of several folders",
    "replay": "write out one trial's rows, true set and decoded set",
}
USAGE = """Monte Carlo experiments on salient subset recovery.

usage: salexp VERB [KEY=VALUE ...]

{verbs}

examples:
  salexp run
  salexp run family=parity family.delta=0.3 n=50,100,200,400 d=20,100 k=2 decoder=esd,mld
  salexp samplesize family=parity k=2 d=1000 target=0.05
  salexp decode data=cases.csv label=class k=2

`salexp VERB --help` lists a verb's keys."""
HELP = ("-h", "--help", "help")


def main() -> None:
    # salexp spreads its own work over `jobs`; BLAS threads on top of that only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At its usual pace the collector would spend a third of a short command walking through the libraries.
    gc.set_threshold(50_000)
    # Output that is sent to a file would otherwise take the system's encoding, which may lack η or ≤.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, interrupt)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("salexp: %(message)s"))
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    status = call(sys.argv[1:])
    if status == 130:
        # Threads may be deep in a computation; waiting for them would make Ctrl-C slow.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # or Python walks through them all again as it ends
    sys.exit(status)


def call(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("salexp: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`; Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, RunError, OSError) as error:
        print(f"salexp: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return status or 0


def _dispatch(arguments: list[str]) -> int | None:
    verb, *rest = arguments or ["--help"]
    if verb in HELP:
        print(USAGE.format(verbs="\n".join(f"  {name:<12}{meaning}" for name, meaning in VERBS.items())))
        return 0
    if verb == "--version":
        print(f"salexp {version('salexp')}")
        return 0
    if verb not in VERBS:
        raise unknown("verb", verb, VERBS)
    module = importlib.import_module(f"salexp.cli.{verb}")
    if set(rest) & set(HELP):
        print(usage(verb, module))
        return 0

    with suppress(Finished):
        return module.main(rest)
    return 0
