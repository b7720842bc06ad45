"""The linear map as a scikit-learn classifier of word pairs."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, column_or_1d

from w2h import mapping
from w2h.datasets import Dataset
from w2h.errors import InputError
from w2h.model import StoredModel
from w2h.settings import MODEL
from w2h.sources import StrPath
from w2h.supervised import distinct_inputs, known_examples, known_lemmas
from w2h.tables import Pairs


def _pairs(X: Any) -> Pairs:
    table = np.asarray(X, object)
    if table.ndim != 2 or table.shape[1] != 2:
        raise InputError(f"X must be rows of (hyponym, hypernym), not of shape {table.shape}")
    return Pairs(table[:, 0].tolist(), table[:, 1].tolist())


class HyponymyClassifier(ClassifierMixin, BaseEstimator):
    """X holds rows of (hyponym, hypernym). Of the two classes in y, the greater means "is a kind of".

    A pair with an unknown word is left out of fitting, and is predicted negative with probability 1.
    """

    def __init__(self, model: StrPath | StoredModel = MODEL) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> "HyponymyClassifier":
        self.model_ = self.model if isinstance(self.model, StoredModel) else StoredModel(self.model)
        pairs = _pairs(X)
        self.classes_, pairs.labels = np.unique(column_or_1d(y), return_inverse=True)
        if len(self.classes_) != 2 or len(y) != len(pairs):
            raise InputError(f"y must give each of the {len(pairs)} pairs one of two classes")
        examples, _ = known_examples(self.model_, Dataset("X", pairs, []))
        self.map_ = mapping.fit_map(examples)
        scores = self._scores(examples.inputs, examples.pairs)
        self.link_ = LogisticRegression(solver="newton-cholesky").fit(scores, examples.labels)
        return self

    def _scores(self, inputs: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        return mapping.SHARPNESS * mapping.mapped_scores(self.map_, inputs, pairs).astype(float)[:, None]

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        pairs = _pairs(X)
        (lemmas, known), positive = known_lemmas(self.model_, pairs), np.zeros(len(pairs))
        if len(known):
            scores = self._scores(*distinct_inputs(self.model_, lemmas))
            positive[known] = self.link_.predict_proba(scores)[:, 1]
        return np.stack([1 - positive, positive], axis=1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
