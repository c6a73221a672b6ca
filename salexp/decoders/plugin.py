"""A user's own function as a decoder."""

import operator
import reprlib
from dataclasses import dataclass

import numpy as np

from salexp._util.plugins import Plugin
from salexp.decoders.base import PythonDecoder
from salexp.errors import PluginError


@dataclass(frozen=True, kw_only=True)
class PluginDecoder(PythonDecoder):
    """Calls the plug-in, and checks its answer."""

    name: str
    plugin: Plugin

    @property
    def identity(self) -> list[object]:
        return [self.plugin.name, self.plugin.digest, repr(self.plugin.settings)]

    def choose(self, x: np.ndarray, y: np.ndarray, k: int, tie_key: int) -> list[int]:
        extras = {"rng": np.random.default_rng(tie_key)} if "rng" in self.plugin.parameters else {}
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
