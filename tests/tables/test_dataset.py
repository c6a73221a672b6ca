"""The choices that a user has in reading a file."""

import pytest

from salexp.errors import InputError
from salexp.tables.dataset import FileFormat


@pytest.mark.parametrize(
    ("typed", "sep"),
    [("tab", "\t"), ("TAB", "\t"), ("\\t", "\t"), ("\t", "\t"), ("space", " "), ("comma", ","), (":", ":")],
)
def test_separators_are_taken_as_people_type_them(typed, sep):
    assert FileFormat(sep=typed).sep == sep


def test_equal_formats_hash_alike():
    assert len({FileFormat(decimal="comma", skip="2"), FileFormat(decimal=",", skip=2)}) == 1


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sep", "tabs!"),
        ("sep", ""),
        ("sep", "t"),
        ("sep", "§"),
        ("sep", '"'),
        ("decimal", ";"),
        ("skip", -1),
        ("skip", 1.5),
    ],
)
def test_bad_values_are_named(key, value):
    with pytest.raises(InputError, match=f"{key}={value} must"):
        FileFormat(**{key: value})
