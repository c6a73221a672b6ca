"""scikit-learn's feature selectors, and others with their interface, as decoders."""

import inspect
import math
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

from salexp._util.keys import AUTO
from salexp._util.targets import Argument, Target
from salexp.errors import InputError, PluginError

# Raise this with any change to what a selector is given or told.
SELECTION_VERSION = 1
_COUNTS = ("k", "n_features_to_select", "k_features")
# Warnings' filters, thread limits and NumPy's global generator belong to the whole process.
_process_state = threading.RLock()


def check_selector(target: Target) -> None:
    """Refuse, before any trial, an estimator that cannot be made or that selects nothing."""
    with target.running(f"making {target.name}"), warnings.catch_warnings(action="ignore"):
        if not _steps(target.estimator()):
            raise InputError(
                f"{target.name} selects no columns, so it is no decoder. To rank columns by a model's "
                "weights, make it the estimator of sklearn.feature_selection.SelectFromModel"
            )


def select(target: Target, x: np.ndarray, y: np.ndarray, k: int | None, seed: int) -> list[int]:
    """The columns that a new selector keeps, fitted to the rows of P, labelled 1, and of Q, labelled 0."""
    rng, d = np.random.default_rng(seed), x.shape[1]
    # Selectors break ties by position, and cut folds from neighbouring rows.
    rows, columns = rng.permutation(len(x) + len(y)), rng.permutation(d)
    features, labels = np.vstack([x, y])[np.ix_(rows, columns)].astype(float), (rows < len(x)).astype(int)
    with target.running(f"the selector {target.name}"), _contained(target, rng):
        *earlier, (prefix, selector) = _steps(target.estimator())
        given = {key.removeprefix(prefix) for key in _given_keys(target) if key.startswith(prefix)}
        if _tell_k(selector, k, d, given) and k == d and not earlier:
            return list(range(d))  # some refuse to keep every column
        names = np.array([f"x{column}" for column in columns], object)
        for _, step in earlier:
            transformed = _seeded(step, rng).fit_transform(features, labels)
            features, names = transformed, _names_out(step, features, names)
        _seeded(selector, rng).fit(features, labels)
        names = _names_out(selector, features, names)
    # A derived feature, such as "x3 x7" or "x3_1.0", stands for the columns that it is made of.
    sources = [re.findall(r"(?<![A-Za-z\d])x(\d+)", name) for name in names]
    if unknown := [name for name, own in zip(names, sources, strict=True) if not own and name != "1"]:
        raise PluginError(f"the selector {target.name} kept {unknown[0]}, which is none of the columns")
    return sorted({int(column) for own in sources for column in own})


def _steps(estimator: Any) -> list[tuple[str, Any]]:
    """A pipeline's steps up to its last selector, or a selector alone; each with the start of its keys."""
    steps = list(_leaves(estimator, ""))
    while steps and not _selects(steps[-1][1]):
        steps.pop()
    return steps


def _leaves(estimator: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if hasattr(estimator, "steps"):
        for name, step in estimator.steps:
            yield from _leaves(step, f"{prefix}{name}.")
    elif estimator not in (None, "passthrough"):
        yield prefix, estimator


def _selects(step: Any) -> bool:
    """Other libraries' selectors, such as skrebate's, may have only `transform`; `_names_out` checks it."""
    if type(step).__module__.startswith("sklearn.") or not hasattr(step, "transform"):
        return hasattr(step, "get_support")
    is_marked = any(hasattr(step, name) for name in ("get_support", *_COUNTS))
    return is_marked or not hasattr(step, "get_feature_names_out")


def _given_keys(target: Target) -> Iterator[str]:
    for key, value in target.settings:
        yield key
        if isinstance(value, Argument):
            yield from (f"{key}.{inner}" for inner in _given_keys(value.target))


def _tell_k(selector: Any, k: int | None, d: int, given: set[str]) -> bool:
    """Ask for k columns, unless the user has said how many; return whether it was asked."""
    defaults = {name: own.default for name, own in inspect.signature(type(selector)).parameters.items()}

    def is_free(name: str) -> bool:
        return name in defaults and name not in given and getattr(selector, name) == defaults[name]

    if {"max_features", "threshold"} <= defaults.keys():
        if not (k and is_free("max_features")):
            return False
        selector.max_features = k
        if not is_free("threshold"):
            return False
        # SelectFromModel would also drop any of those k that are under a threshold of its own.
        selector.threshold = -math.inf
        return True
    if {"mode", "param"} <= defaults.keys() and is_free("mode") and is_free("param"):
        selector.mode = "k_best"
    of_mode = {"k_best": "k", "percentile": "percentile"}.get(str(getattr(selector, "mode", None)))
    name = next((name for name in (*_COUNTS, "percentile") if name in defaults), of_mode and "param")
    if name is None:
        # A wrapper such as skrebate's TURF keeps as many as the selector inside it.
        for key, inner in vars(selector).items():
            if hasattr(inner, "fit") and _selects(inner):
                return _tell_k(inner, k, d, {own.removeprefix(f"{key}.") for own in given})
        return False
    if not is_free(name):
        return False
    if not k and not type(selector).__module__.startswith("salexp."):
        raise InputError(
            f"{type(selector).__name__} must be told k, the number of columns to find, as in k=2"
        )
    # A percentile is rounded down to a count, so it is given a hair to spare.
    is_share = k and "percentile" in (name, of_mode)
    setattr(selector, name, min(100, 100 * (k + 1e-6) / d) if k and is_share else k or AUTO)
    return True


def _seeded(value: Any, rng: np.random.Generator) -> Any:
    """An estimator, splitter or score function with one job, and each `random_state` drawn from `rng`."""
    if type(value) in (list, tuple):
        return type(value)(_seeded(item, rng) for item in value)
    if inspect.isfunction(value) or isinstance(value, partial):
        own = _run_settings(inspect.signature(value).parameters, rng)
        return partial(value, **own) if own else value
    if not inspect.isclass(value) and (hasattr(value, "fit") or hasattr(value, "get_n_splits")):
        fields = vars(value)
        fields |= {name: _seeded(inner, rng) for name, inner in fields.items()} | _run_settings(fields, rng)
    return value


def _run_settings(names: Any, rng: np.random.Generator) -> dict[str, int]:
    settings = {"random_state": int(rng.integers(2**31)), "n_jobs": 1}
    return {name: value for name, value in settings.items() if name in names}


def _names_out(step: Any, features: Any, names: np.ndarray) -> np.ndarray:
    """The names of the features that a fitted step puts out."""
    if hasattr(step, "get_support"):
        return names[step.get_support()]
    if _selects(step):
        numbers = np.arange(len(names), dtype=float)
        kept = np.asarray(step.transform(numbers[None]))[0]
        if np.isin(kept, numbers).all() and np.array_equal(
            step.transform(features), features[:, kept.astype(int)]
        ):
            return names[kept.astype(int)]
    if not hasattr(step, "get_feature_names_out"):
        raise PluginError(
            f"{type(step).__name__} does not say which columns it keeps: it needs get_support or "
            "get_feature_names_out (for a FunctionTransformer, feature_names_out='one-to-one')"
        )
    return np.asarray(step.get_feature_names_out(names), object)


@contextmanager
def _contained(target: Target, rng: np.random.Generator) -> Iterator[None]:
    """One thread, no warnings, and a seed even for code that draws from NumPy's global generator."""
    with (
        _process_state,
        warnings.catch_warnings(action="ignore"),
        _thread_pools(target.digest).limit(limits=1),
    ):
        state = np.random.get_state()
        np.random.seed(rng.integers(2**31))
        try:
            yield
        finally:
            np.random.set_state(state)


@cache
def _thread_pools(digest: str) -> Any:
    """Those of the libraries loaded so far. Finding them is slow, so it is done once for each selector."""
    import sklearn  # noqa: F401 (it loads OpenMP and SciPy's BLAS)

    return ThreadpoolController()
