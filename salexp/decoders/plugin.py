"""A user's own function, or a library's selector, as a decoder."""

import operator
import reprlib
from dataclasses import dataclass

import numpy as np

from salexp._util.targets import Target
from salexp.decoders.base import PythonDecoder
from salexp.decoders.costs import SearchSize, Work
from salexp.decoders.selectors import SELECTION_VERSION, select
from salexp.errors import PluginError


class _Fitting(Work):
    @property
    def seconds(self) -> float:
        """Between a univariate test's time and a forest's."""
        return 0.02 + 1e-7 * self.size.rows * self.size.d


@dataclass(frozen=True, kw_only=True)
class PluginDecoder(PythonDecoder):
    """Calls or fits the plug-in, and checks its answer."""

    name: str
    plugin: Target

    @property
    def identity(self) -> list[object]:
        identity: list[object] = [self.plugin.name, self.plugin.digest, repr(self.plugin.settings)]
        return [*identity, SELECTION_VERSION] if self.plugin.is_estimator else identity

    def work(self, size: SearchSize) -> Work:
        if not self.plugin.is_estimator:
            return super().work(size)
        # The rows as floats, and the selector's own copy of them.
        return _Fitting(
            size=size, tables=size.d, bytes_per_column=size.unpacked_column_bytes + 16 * size.rows
        )

    def choose(self, x: np.ndarray, y: np.ndarray, k: int, tie_key: int) -> list[int]:
        if self.plugin.is_estimator:
            return select(self.plugin, x, y, k, tie_key)
        takes_rng = any(parameter.name == "rng" for parameter in self.plugin.parameters)
        extras = {"rng": np.random.default_rng(tie_key)} if takes_rng else {}
        # Wide integers, so that a user's arithmetic on symbols cannot overflow.
        answer = self.plugin(x.astype(np.int64), y.astype(np.int64), k, **extras)
        try:
            columns = sorted(map(operator.index, answer if np.iterable(answer) else [answer]))
        except TypeError:
            columns = [-1]
        if len(set(columns)) < len(columns) or not all(0 <= column < x.shape[1] for column in columns):
            raise PluginError(
                f"the plug-in {self.plugin.name} returned {reprlib.repr(answer)}; a decoder must return "
                f"different column numbers from 0 to {x.shape[1] - 1}"
            )
        return columns
