"""Writing a file at one stroke."""

import os
import threading
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> Path:
    """Replace `path`, so that a reader or a kill meets the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        scratch.write_bytes(content)
        return scratch.replace(path)
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise
