"""What a decoder answers for. Only `compiled/` loads numba, so a study is checked before any compiling."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Annotated, ClassVar, Protocol

import numpy as np

from salexp._util.parameters import Within
from salexp.decoders.costs import SearchSize, Work, check_candidates
from salexp.models.model import Model
lazy from salexp.decoders.compiled.dispatch import Hint
lazy from salexp.decoders.compiled.exhaustive import search_for
lazy from salexp.decoders.compiled.leaders import leaders_for
lazy from salexp.decoders.compiled.scores import Score, information_score
lazy from salexp.decoders.exhaustive import DivergenceDecoder
lazy from salexp.kernels.packed import Packed

Smoothing = Annotated[float, Within(0, 1e6)]


class Decoder(ABC):
    """A rule that names a set of columns, given the rows of two classes.

    A decoder is a frozen, keyword-only dataclass whose fields are its `decoder.*` keys. It derives from
    `CompiledDecoder` or from `PythonDecoder`.
    """

    name: str
    # Whether it picks only sets that are connected in a tree of the columns.
    connected_sets: ClassVar[bool] = False
    # Whether it needs the true laws, which a table of data lacks.
    needs_model: ClassVar[bool] = False
    # Whether it picks the likeliest set given those laws, so that with iid noise no decoder errs less.
    maximises_posterior: ClassVar[bool] = False
    # Whether it is told the size of S. One that is not needs each trial's rows, even where k = 1.
    told_k: ClassVar[bool] = True
    # Pseudo-rows for each class. A decoder that takes them makes this a field.
    smoothing: float = 0.0

    @property
    def identity(self) -> list[object]:
        """Everything about the decoder that decides its answers, as the store records it."""
        return [self.name, *(astuple(self) or [self.smoothing])]  # type: ignore[call-overload]

    @abstractmethod
    def work(self, size: SearchSize) -> Work:
        """What one decoding takes."""

    def check(self, size: SearchSize, way_out: str) -> None:
        """Refuse a search that is too large, with `way_out` as the advice."""
        check_candidates(self.name, self.work(size), way_out)

    def bounded_by(self, model: Model) -> tuple[DivergenceDecoder, ...]:
        """The decoders whose upper bounds hold for this one, as they err at least as often on `model`."""
        return ()

    def why_unbounded(self) -> str:
        """What to tell the user when `bounded_by` is empty."""
        return f"the theory covers the exhaustive decoders, not {self.name}"

    def advice(self, model: Model, rows: int) -> str | None:
        """A notice for cells that it is not suited to; ``{count}`` stands for their number."""
        return None


class Kernel(Protocol):
    """A named tuple of scratch arrays whose `decode` method compiled code calls."""

    @property
    def halt(self) -> np.ndarray: ...
    def decode(self, sample: Packed, hint: Hint, keys: np.ndarray, chosen: np.ndarray) -> None: ...


class CompiledDecoder(Decoder):
    """A decoder that runs inside the compiled loop over trials, on packed samples."""

    # Whether its kernel can decode 64 trials at once, one a lane.
    across_trials: ClassVar[bool] = False

    def compiled_score(self, n_p: int, n_q: int, model: Model | None) -> Score:
        """The score that it gives a table of counts: by default, the mutual information with the class."""
        return information_score(n_p, n_q)

    @abstractmethod
    def kernel(self, sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
        """Its kernel, with scratch arrays for samples of this shape."""

    def most_columns(self, d: int, k: int) -> int:
        """The length of the sets that its kernel writes. A smaller set is padded with -1."""
        return k

    def prepared(self, sample: Packed, k: int, halt: np.ndarray, model: Model | None = None) -> Kernel:
        """The kernel that decodes `sample`."""
        score = self.compiled_score(sample.n_p, sample.n_q, model)
        # A sample of counts has k = 1, where every decoder is a search over single columns.
        if sample.counted:
            return search_kernel(sample, k, score, halt)
        return self.kernel(sample, k, score, halt)

    def last_score(self, kernel: Kernel) -> float | None:
        """The score of the set that `kernel` last chose; None to report its mutual information."""
        return None


class ColumnwiseDecoder(CompiledDecoder):
    """A decoder that scores one column at a time."""

    # Whether each column is scored given those already chosen.
    conditions: ClassVar[bool]


@dataclass(frozen=True, kw_only=True)
class PythonDecoder(Decoder):
    """A decoder in plain Python, which is handed each trial's rows and runs in worker processes."""

    def work(self, size: SearchSize) -> Work:
        return Work(size=size, tables=size.d, bytes_per_column=size.unpacked_column_bytes)

    @abstractmethod
    def choose(self, x: np.ndarray, y: np.ndarray, k: int, tie_key: int) -> Iterable[int]:
        """Column numbers, given the rows of P and of Q as ``[row, column]`` and a seed for ties."""


def search_kernel(sample: Packed, k: int, score: Score, halt: np.ndarray) -> Kernel:
    """The kernel that tries every k-set."""
    return search_for(sample, score, leaders_for(k), halt)
