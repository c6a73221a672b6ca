"""Short names for content."""

import hashlib
import json
from functools import cache
from typing import Any

lazy import numpy
lazy import scipy

from salexp._util.resources import PACKAGE


def key_of(content: dict[str, Any]) -> str:
    """The digest of plain data, as the store's format defines it."""
    # The letter stops spreadsheets from reading a key as a number.
    return "c" + hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:23]


@cache
def code_digest() -> str:
    """A digest of all of salexp's source, and of the versions of the libraries that it computes with."""
    sources = [path.read_bytes() for path in sorted(PACKAGE.rglob("[!.]*.py"))]
    versions = f"{numpy.__version__} {scipy.__version__}".encode()
    return hashlib.sha256(b"\0".join([*sources, versions])).hexdigest()[:12]
