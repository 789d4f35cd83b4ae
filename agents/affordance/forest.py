"""Forests of scikit-learn's trees. On a few hundred pushes its own take four times as long, mostly in checks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from ...envs.common.arrays import Array


@dataclass
class Forest:
    """Averages regression trees, each grown with these `settings`. With `bootstrap`, each learns from a resample."""

    size: int
    settings: dict[str, Any]
    bootstrap: bool = False
    seed: int = 0

    def fit(self, features: Array, targets: Array) -> Self:
        """From finite features (samples, features) and targets (samples, outputs)."""
        features = np.asarray(features, np.float32)
        rng = np.random.RandomState(self.seed)  # the kind that the trees take
        self._trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(self.size):
                rows = rng.randint(len(features), size=len(features)) if self.bootstrap else slice(None)
                tree = DecisionTreeRegressor(**self.settings, random_state=rng)
                self._trees.append(tree.fit(features[rows], targets[rows], check_input=False))
        return self

    def predict(self, features: Array) -> Array:
        """(samples, outputs)."""
        features = np.ascontiguousarray(features, np.float32)
        total = sum(tree.tree_.predict(features) for tree in self._trees)
        return np.reshape(total, (len(features), -1)) / self.size


@dataclass
class ForestClassifier:
    """A forest on one-hot labels, whose squared error is the Gini impurity that classification trees split by."""

    forest: Forest

    def fit(self, features: Array, labels: Array) -> Self:
        self._classes = np.unique(labels)
        self.forest.fit(features, (labels[:, None] == self._classes).astype(float))
        return self

    def predict_proba(self, features: Array) -> Array:
        """(samples, classes), with the classes in sorted order."""
        return self.forest.predict(features)

    def predict(self, features: Array) -> Array:
        return self._classes[self.predict_proba(features).argmax(axis=1)]
