"""Where the package, and the folders that ship with it, lie."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """`configs` or `experiments`: inside the package when installed from a wheel, else beside it."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name
