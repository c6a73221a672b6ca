"""The reference values, each computed by two independent methods."""

import json
from pathlib import Path

from salexp.models.model import table_model

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def reference_model(name, d=None):
    spec = REFERENCE["models"][name]
    return table_model(spec["p"], spec["q"], spec["noise"], d=d or spec["d"], k=spec["k"])
