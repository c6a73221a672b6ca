from pathlib import Path

import pytest
import yaml


@pytest.fixture
def write(shell):
    """Write files, given as path and text."""

    def write(*pairs):
        for name, text in zip(pairs[::2], pairs[1::2], strict=True):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")

    return write


@pytest.fixture
def config(shell):
    """The resolved config of a command."""
    return lambda line, *more: yaml.safe_load(shell(line, *more, "--cfg", "job", "--resolve"))


@pytest.fixture
def rows(shell):
    """Some columns of a quick run."""

    def rows(columns, keys, *more):
        table = shell.table(f"{keys} stop.max_trials=3 bounds=false jobs=1", *more)
        return sorted(table[columns.split()].drop_duplicates().itertuples(index=False, name=None))

    return rows
