"""The folders that ship with the package."""

from pathlib import Path


def shipped(name: str) -> Path:
    """`configs` or `experiments`: inside the package when installed from a wheel, else beside it."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
