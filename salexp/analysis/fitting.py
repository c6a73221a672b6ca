from pathlib import Path


def fitted(d, k=2, *, data: Path): ...
