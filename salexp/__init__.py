"""Monte Carlo experiments on salient subset recovery."""

lazy from salexp.analysis.decoded import Contribution, Decoded
lazy from salexp.api.compare import compare
lazy from salexp.api.decode import decode
lazy from salexp.api.figures import figures
lazy from salexp.api.load import load
lazy from salexp.api.merge import merge
lazy from salexp.api.plot import plot
lazy from salexp.api.replay import replay
lazy from salexp.api.run import run
lazy from salexp.api.sample import Sample, sample
lazy from salexp.api.samplesize import samplesize
lazy from salexp.api.selector import SalientSubsetSelector as SalientSubsetSelector
lazy from salexp.api.theory import theory
lazy from salexp.errors import DataWarning, InputError, RunError
lazy from salexp.models.model import Model, Node, table_model

# Without the selector, which needs scikit-learn, an extra.
__all__ = [
    "Contribution",
    "DataWarning",
    "Decoded",
    "InputError",
    "Model",
    "Node",
    "RunError",
    "Sample",
    "compare",
    "decode",
    "figures",
    "load",
    "merge",
    "plot",
    "replay",
    "run",
    "sample",
    "samplesize",
    "table_model",
    "theory",
]


def __dir__() -> list[str]:
    """`help` loads every name that is listed here."""
    return __all__
