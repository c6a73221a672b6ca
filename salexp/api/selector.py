"""Salient subset recovery as a scikit-learn feature selector."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from salexp.api.decode import decode


class SalientSubsetSelector(SelectorMixin, BaseEstimator):
    """Keep the `k` features that together best tell two classes apart.

    The parameters are those of `salexp.decode`. P is the greater of the two labels.

    Attributes
    ----------
    decoded_ : Decoded
        The best set by feature number, with its score, ties and runners-up.
    support_ : ndarray of bool
    classes_ : ndarray
    """

    def __init__(
        self,
        k: int = 2,
        *,
        decoder: str = "mld",
        smoothing: float | None = None,
        bins: int = 3,
        rank: Literal["tail", "score"] = "tail",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.decoder = decoder
        self.smoothing = smoothing
        self.bins = bins
        self.rank = rank
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(
            self, X, y, dtype=None, ensure_all_finite=False, ensure_min_samples=2, ensure_min_features=self.k
        )
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(
                f"Only binary classification is supported, but y has {count} class{'es' * (count > 1)}"
            )
        in_p = y == self.classes_[1]
        options = {name: getattr(self, name) for name in ("smoothing", "bins", "rank", "seed")}
        self.decoded_ = decode(X[in_p], X[~in_p], self.k, self.decoder, self.n_jobs or 1, **options)
        self.support_ = np.isin(np.arange(X.shape[1]), self.decoded_.subset)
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
