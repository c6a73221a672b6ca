"""Salient subset recovery as a scikit-learn feature selector."""

import warnings
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

try:
    from sklearn.base import BaseEstimator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "SalientSubsetSelector needs the sklearn extra; run pip install '.[sklearn]'", name="sklearn"
    ) from error
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from salexp._util.parameters import Seed, convert
from salexp.analysis.decoded import Ranking
from salexp.analysis.decoding import RANK, SEED
from salexp.api.decode import search, settings_of, warn_of
from salexp.tables.dataset import Coding, Missing
from salexp.tables.frames import as_array, is_frame, labels_of, only_columns
from salexp.tables.in_memory import from_rows


class SalientSubsetSelector(SelectorMixin, BaseEstimator):
    """Keep the `k` features that together best tell two classes apart.

    P is the greater of the two labels. `X` is any table that `salexp.decode` takes: a pandas, polars or Arrow
    frame with columns of any type, an array, or a sparse matrix.

    Parameters
    ----------
    k : int or "auto"
        The number of features to keep; "auto" keeps the smallest set that carries the signal, if any does.
    decoder : {"mld", "stepwise", "esd", "esd_sym", "tree", "marginal", "greedy"}, optional
        The search. By default it is over all k-sets, for the most mutual information, or else `stepwise`.
    given : sequence
        Features to condition on, by name in a frame and else by number. They are not among those kept.
    cut : sequence
        Those of them to cut into ranges, whatever they look like.
    missing : {"ignore", "symbol"}
        Whether a set is scored on the rows that are complete for it, or a missing value is evidence.
    na : sequence
        Further codes for a missing value, such as -9 or "NC", in every feature.
    alpha : float, optional
        The level of `stepwise`.
    smoothing : float, optional
        Pseudo-rows for `esd`, `esd_sym` and `tree`.
    bins : int
        Continuous features are cut into this many quantile ranges.
    include, exclude : sequence
        Features to search as they are, with a symbol for each value, and to leave out.
    rank : {"tail", "score"}
        Whether to rank sets with an allowance for their cells and rows, or by the score itself.
    seed : int
        Decides ties, unless `random_state` is given.
    random_state : int or RandomState, optional
        Decides ties. With None `seed` does, so that a fit can always be repeated.
    n_jobs : int, optional
        Threads; -1 for all cores. None is one, unless `joblib.parallel_config` says otherwise.

    Attributes
    ----------
    decoded_ : Decoded
        The best set by feature number, with its score, its supported features and the runners-up.
    support_ : ndarray of bool
        Which features are kept.
    classes_ : ndarray
        The two labels.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (200, 20))
    >>> y = X[:, 4] ^ X[:, 9]
    >>> SalientSubsetSelector(k=2).fit(X, y).get_support(indices=True).tolist()
    [4, 9]
    """

    def __init__(
        self,
        k: int | Literal["auto"] = 2,
        *,
        decoder: str | None = None,
        given: Sequence[Any] = (),
        cut: Sequence[Any] = (),
        missing: Missing = Coding.missing,
        na: Sequence[Any] = (),
        alpha: float | None = None,
        smoothing: float | None = None,
        bins: int = Coding.bins,
        include: Sequence[Any] = (),
        exclude: Sequence[Any] = (),
        rank: Ranking = RANK,
        seed: int = SEED,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.decoder = decoder
        self.given = given
        self.cut = cut
        self.missing = missing
        self.na = na
        self.alpha = alpha
        self.smoothing = smoothing
        self.bins = bins
        self.include = include
        self.exclude = exclude
        self.rank = rank
        self.seed = seed
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Search the columns of `X`, whose rows have the two labels in `y`."""
        labels = self._checked_labels(X, y)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(f"Only binary classification is supported, but y has {found}")
        jobs = effective_n_jobs(None) if self.n_jobs is None else self.n_jobs
        settings = settings_of(
            self.get_params(deep=False) | {"seed": self._seed(), "jobs": jobs, "permutations": 0}
        )
        self.decoded_, _ = search(partial(from_rows, X, labels == self.classes_[1]), settings)
        warn_of(self.decoded_)
        self.support_ = np.isin(np.arange(self.n_features_in_), self.decoded_.subset)
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns of `X`: an array or a sparse matrix, unless `set_output` asks for a frame."""
        check_is_fitted(self)
        if not is_frame(X):
            return super().transform(X)
        # scikit-learn would first make one array of all the columns, which fails for some mixes of types.
        validate_data(self, X, skip_check_array=True, reset=False)
        if not self.support_.any():
            warnings.warn("No features were selected: no column adds more than noise would.", stacklevel=3)
            return np.empty((len(X), 0))
        kept = only_columns(X, self.get_support(indices=True).tolist())
        # `set_output` takes a frame of its own library as it is, and so with its types.
        library = _get_output_config("transform", estimator=self)["dense"]
        return kept if type(kept).__module__.partition(".")[0] == library else as_array(kept)

    def _checked_labels(self, X: Any, y: ArrayLike) -> np.ndarray:
        """`y` as a vector, after scikit-learn's checks of both."""
        if is_frame(X):
            labels_of(X)  # refuses a frame that cannot be read
            validate_data(self, X, y, skip_check_array=True)
            labels = column_or_1d(y, warn=True)
            check_consistent_length(X, labels)
        else:
            _, labels = validate_data(
                self,
                X,
                y,
                accept_sparse=True,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=2,
                ensure_min_features=self.k if isinstance(self.k, Integral) else 1,
            )
        if pd.isna(labels).any():
            raise ValueError("y has missing labels; drop those rows")
        check_classification_targets(labels)
        return labels

    def _seed(self) -> int:
        if self.random_state is None:
            return self.seed
        if isinstance(self.random_state, Integral):
            return convert("random_state", self.random_state, Seed)
        return check_random_state(self.random_state).randint(2**31)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
