"""Learning and coding as a scikit-learn transformer. Only this module needs scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .api.learning import train
from .engine.models.methods import method_called

FLOATS = [np.float64, np.float32]


class SparseCoding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns atoms from the rows of X, and transforms rows into their codes.

    Parameters
    ----------
    n_components : int, optional
        How many atoms to learn; unless set, as many as the method chooses.
    method : str
        Any method of `sparsestudio.train` that learns from signals.
    sparsity : int, optional
        The most atoms in a code. K-SVD also learns with it.
    max_iter : int, optional
        How many iterations; unless set, the method's own number.
    settings : dict, optional
        Further settings of the method, such as {"lam": 0.1}.
    random_state : int, RandomState or None
        Where the seed comes from.

    Attributes
    ----------
    model_ : sparsestudio.Model
    components_ : array of shape (n_components, n_features)
    n_iter_ : int
    """

    def __init__(
        self, n_components: int | None = None, *, method: str = "online",
        sparsity: int | None = None, max_iter: int | None = None,
        settings: Mapping[str, Any] | None = None, random_state: Any = 0,
    ) -> None:  # fmt: skip
        self.n_components, self.method, self.sparsity = n_components, method, sparsity
        self.max_iter, self.settings, self.random_state = max_iter, settings, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns the atoms from X, which is (n_samples, n_features)."""
        signals = validate_data(self, X, dtype=FLOATS, ensure_min_features=2)
        is_seed = isinstance(self.random_state, int)
        seed = (
            self.random_state if is_seed else check_random_state(self.random_state).randint(2**31)
        )
        values = {"atoms": self.n_components, "iterations": self.max_iter, "seed": seed}
        if "sparsity" in method_called(self.method).settings.specs():
            values["sparsity"] = self.sparsity
        self.model_ = train(self.method, signals=signals, **{**values, **(self.settings or {})})
        self.components_, self.n_iter_ = self.model_.atoms, self.model_.record["iterations"]
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The codes of the rows of X, as (n_samples, n_components)."""
        check_is_fitted(self)
        signals = validate_data(self, X, dtype=FLOATS, reset=False)
        return self.model_.encode(signals, self.sparsity).astype(signals.dtype, copy=False)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The signals that the codes X stand for."""
        check_is_fitted(self)
        codes = check_array(X, dtype=FLOATS)
        return self.model_.decode(codes).astype(codes.dtype, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
