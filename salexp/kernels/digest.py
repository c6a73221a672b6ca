"""Which of salexp's files end up in compiled code, and a digest of them.

Those are the files of this package, the files that import it or numba at their top, and the files from which
any of these takes a constant, since numba freezes a constant's value into the code. A constant must be
imported by its name in capitals; tests/kernels/test_digest.py traces every name that compiled code uses.
"""

import hashlib
import re
from pathlib import Path

from salexp._util.resources import PACKAGE

# Patterns, since parsing the files would take longer than loading a kernel.
_COMPILED = re.compile(rb"\n(?:from|import) (?:numba|salexp\.kernels)\b")
_IMPORT = re.compile(rb"\nfrom salexp\.([\w.]+) import (\([^)]*|.*)")
_CONSTANT = re.compile(rb"\b_?[A-Z][A-Z0-9_]*\b")


def compiled_sources(package: Path = PACKAGE) -> dict[str, bytes]:
    """The content of each such file, by its module's name inside the package."""
    sources = {}
    for path in package.rglob("[!.]*.py"):
        module = ".".join(path.parts[len(package.parts) :]).removesuffix(".py").removesuffix(".__init__")
        sources[module] = b"\n" + path.read_bytes()
    found = {name for name, text in sources.items() if name.startswith("kernels.") or _COMPILED.search(text)}
    unread = list(found)
    while unread:
        for home, names in _IMPORT.findall(sources[unread.pop()]):
            module = home.decode()
            if _CONSTANT.search(names) and module in sources and module not in found:
                found.add(module)
                unread.append(module)
    return {module: sources[module] for module in sorted(found)}


def source_digest(package: Path = PACKAGE) -> str:
    """Sixteen hexadecimal digits that change with any of those files."""
    digest = hashlib.sha256()
    for module, text in compiled_sources(package).items():
        digest.update(f"{module} {len(text)}".encode() + text)
    return digest.hexdigest()[:16]
