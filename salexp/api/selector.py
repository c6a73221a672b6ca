"""Salient subset recovery as a scikit-learn feature selector."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from salexp.api.decode import decode


class SalientSubsetSelector(SelectorMixin, BaseEstimator):
    """Keep the `k` features that together best tell two classes apart.

    P is the greater of the two labels.

    Parameters
    ----------
    k : int or "auto"
        The number of features to keep; "auto" keeps the smallest set that carries the signal, if any does.
    decoder : {"mld", "stepwise", "esd", "esd_sym", "tree", "marginal", "greedy"}, optional
        The search. By default it is over all k-sets, for the most mutual information, or else `stepwise`.
    missing : {"ignore", "symbol"}
        Whether a set is scored on the rows that are complete for it, or a missing value is evidence.
    smoothing : float, optional
        Pseudo-rows for `esd`, `esd_sym` and `tree`.
    bins : int
        Continuous features are cut into this many quantile ranges.
    rank : {"tail", "score"}
        Whether to rank sets with an allowance for their cells and rows, or by the score itself.
    seed : int
        Decides ties.
    n_jobs : int, optional
        Threads; -1 for all cores, and one if None.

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
        missing: Literal["ignore", "symbol"] = "ignore",
        smoothing: float | None = None,
        bins: int = 3,
        rank: Literal["tail", "score"] = "tail",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.decoder = decoder
        self.missing = missing
        self.smoothing = smoothing
        self.bins = bins
        self.rank = rank
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search the columns of `X`, whose rows have the two labels in `y`."""
        least = 1 if isinstance(self.k, str) else self.k
        rows, labels = validate_data(
            self, X, y, dtype=None, ensure_all_finite=False, ensure_min_samples=2, ensure_min_features=least
        )
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(f"Only binary classification is supported, but y has {found}")
        in_p = labels == self.classes_[1]
        options = {name: getattr(self, name) for name in ("missing", "smoothing", "bins", "rank", "seed")}
        self.decoded_ = decode(rows[in_p], rows[~in_p], self.k, self.decoder, self.n_jobs or 1, **options)
        self.support_ = np.isin(np.arange(rows.shape[1]), self.decoded_.subset)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
