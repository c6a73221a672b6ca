from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import Shell

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def public_data():
    """The folder of public tables, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is absent")
    return folder


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """The command line, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
