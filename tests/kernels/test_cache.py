"""The compile cache. A new dispatcher for the same function stands for a later run."""

import errno
import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import llvmlite
import numba
import numpy as np
import pytest
from numba.core.codegen import JITCPUCodegen

import salexp
from salexp.kernels import cache
from salexp.kernels.compiling import kernel

PACKAGE = Path(salexp.__file__).parent
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")


def doubled(value):
    return value + value


def later_run():
    """Run the kernel afresh, check its answer, and say whether it had to be compiled."""
    dispatcher = kernel(doubled)
    assert dispatcher(21) == 42
    return "compiled" if dispatcher.stats.cache_misses else "loaded"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty NUMBA_CACHE_DIR. numba reads its environment again whenever it compiles."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    numba.config.reload_config()
    yield tmp_path / "cache"
    monkeypatch.undo()
    numba.config.reload_config()


@pytest.fixture
def saved(root):
    """The file of a kernel that has been run once."""
    assert later_run() == "compiled"
    (path,) = files_in(root)
    return path


def test_a_later_run_loads_the_kernel(saved):
    assert later_run() == "loaded"


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda content: content[:-100], lambda content: bytes(len(content)), flip_a_bit],
    ids=["emptied", "truncated", "zeroed", "one bit"],
)
def test_a_damaged_file_is_replaced(root, damage):
    later_run()
    for path in files_in(root):
        path.write_bytes(damage(path.read_bytes()))
    assert [later_run(), later_run()] == ["compiled", "loaded"]


def test_another_signatures_code_is_never_run(root, saved):
    assert kernel(doubled)(0.25) == 0.5
    (other,) = set(files_in(root)) - {saved}
    shutil.copy(other, saved)
    assert later_run() == "compiled"


@pytest.mark.parametrize(
    ("owner", "name", "other"),
    [
        (JITCPUCodegen, "magic_tuple", lambda _: ("another", "processor", "")),
        (sys, "version", sys.version + " another"),
        (numba, "__version__", "0.0.1"),
        (llvmlite, "__version__", "0.0.1"),
        (np, "__version__", np.__version__ + ".post1"),
        (numba.config, "BOUNDSCHECK", 1),
    ],
    ids=["processor", "python", "numba", "llvmlite", "numpy", "bounds checks"],
)
def test_unlike_machines_share_a_folder_but_no_code(saved, owner, name, other):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, other)
        assert [later_run(), later_run()] == ["compiled", "loaded"]
    assert later_run() == "loaded"


def test_a_kernel_outside_the_package_follows_its_own_file(root, tmp_path):
    for factor in (2, 3):
        (tmp_path / "mine.py").write_text(f"FACTOR = {factor}\ndef scaled(x):\n    return FACTOR * x\n")
        assert kernel(runpy.run_path(tmp_path / "mine.py")["scaled"])(1) == factor


def test_closures_keep_their_own_values(root):
    def scaled_by(factor):
        def scaled(value):
            return factor * value

        return kernel(scaled)

    assert [scaled_by(2.5)(1), scaled_by(3.5)(1)] == [2.5, 3.5]
    assert files_in(root) == []
    # Whole numbers are part of a file's name.
    assert [scaled_by(factor)(1) for factor in (2, 3, 2, 3)] == [2, 3, 2, 3]
    assert len(files_in(root)) == 2


def test_a_full_disk_gives_one_notice_and_leaves_nothing(root, monkeypatch, caplog):
    def fill_up(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert [later_run(), later_run()] == ["compiled", "compiled"]
    assert files_in(root) == []
    assert caplog.text.count("No space left on device") == 1


@posix_only
@pytest.mark.parametrize("mode", [0o770, 0o707])
def test_a_folder_open_to_others_is_not_used(saved, mode, caplog):
    saved.parent.chmod(mode)
    assert later_run() == "compiled"
    assert "open to other users" in caplog.text


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("given_away", ["file", "folder"])
def test_another_users_code_is_not_loaded(saved, given_away):
    os.chown(saved if given_away == "file" else saved.parent, 12345, -1)
    assert later_run() == "compiled"


def test_nothing_is_saved_once_the_sources_have_changed(root, monkeypatch):
    monkeypatch.setattr(cache, "source_digest", lambda: "0" * 16)
    assert later_run() == "compiled"
    assert files_in(root) == []


def test_stale_files_go_and_foreign_ones_stay(root, tmp_path, monkeypatch):
    install, other_install = tmp_path / "salexp", tmp_path / "other" / "salexp"
    monkeypatch.setattr(cache, "PACKAGE", other_install)
    (other_folder,) = cache.cache_folders()
    monkeypatch.setattr(cache, "PACKAGE", install)
    (folder,) = cache.cache_folders()

    def numba_folder(package):
        return root / f"{package.name}_{hashlib.sha1(bytes(package)).hexdigest()}"

    old, released = f"fill-{'0' * 16}-{'1' * 32}.kernel", "packed.fill_16b51dccbd-123.py311"
    dead_scratch = folder / f".{old}.17.1234"
    stale = [
        folder / old,
        dead_scratch,
        install / "data" / "__pycache__" / f"{released}.nbi",
        install / "data" / "__pycache__" / f"{released}.2.nbc",
        numba_folder(install / "data") / f"{released}.1.nbc",
        numba_folder(install / "data") / f"{released}.nbi.tmp.0123456789abcdef",
    ]
    kept = [
        folder / f".{old}.18.1234",
        folder / "notes.txt",
        other_folder / old,
        install / "data" / "__pycache__" / "packed.cpython-311.pyc",
        numba_folder(install / "data") / "theirs.solve-12.py311.nbi",
        numba_folder(other_install / "data") / f"{released}.nbi",
    ]
    for path in stale + kept:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch()
    for path in (dead_scratch, folder / "notes.txt"):
        os.utime(path, (time.time() - 86400,) * 2)
    later_run()
    assert [path for path in stale + kept if path.exists()] == kept


SCRIPT = """
import sys
import numpy as np
from numba.core import event
from salexp.kernels.compiling import kernel

@kernel
def last(values):
    return values[-1]

class Barrier(event.Listener):
    def on_start(self, _):
        pass

    def on_end(self, compiled):
        if compiled.data["dispatcher"] is last:
            print("compiled", flush=True)
            sys.stdin.readline()

event.register("numba:compile", Barrier())
for dtype in sys.argv[1:]:
    print(int(last(np.arange(8, dtype=dtype))))
"""


def start(folder, *dtypes, package=PACKAGE, **environment):
    """A real run, which waits for its input to end between compiling a kernel and saving it."""
    if not (folder / "script.py").exists():
        (folder / "script.py").write_text(SCRIPT)
    return subprocess.Popen(
        [sys.executable, folder / "script.py", *dtypes],
        env=os.environ | {"PYTHONPATH": str(package.parent)} | environment,
        text=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    )


def finish(process):
    printed, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return printed.split(), errors


def test_simultaneous_first_runs_leave_every_kernel_right(root, tmp_path):
    dtypes = ["uint8", "int32", "float32", "float64"]
    runs = [start(tmp_path, dtype) for dtype in dtypes]
    assert [run.stdout.readline() for run in runs] == ["compiled\n"] * 4
    for run in runs:
        print(file=run.stdin, flush=True)
    assert [finish(run) for run in runs] == [(["7"], "")] * 4
    # No two of them wrote to one file, so the order in which they did cannot matter.
    assert len(files_in(root)) == 4
    assert finish(start(tmp_path, *dtypes)) == (["7"] * 4, "")


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache as Linux does")
def test_a_read_only_install_uses_the_home_or_else_no_cache(tmp_path):
    # Permissions do not bind root, so a file stands where each folder would have to be.
    package, home = tmp_path / "salexp", tmp_path / "home"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (tmp_path / "__pycache__", package / "__pycache__", home):
        path.touch()

    def run():
        return finish(start(tmp_path, "uint8", package=package, NUMBA_CACHE_DIR="", XDG_CACHE_HOME=str(home)))

    printed, errors = run()
    assert printed == ["compiled", "7"]
    assert "set NUMBA_CACHE_DIR" in errors
    home.unlink()
    assert [run(), run()] == [(["compiled", "7"], ""), (["7"], "")]
    assert len(files_in(home)) == 1
