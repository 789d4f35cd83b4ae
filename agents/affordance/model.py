"""The default affordance model: randomised trees and kernel logistic regression on what mechanics expects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from ...assets import AFFORDANCE_MODEL
from ...envs import InputError
from ...envs.affordance import LABELS, Push, Recordings
from ...envs.affordance.recordings import MOTIONS
from ...envs.common.arrays import Array
from ...envs.common.files import reading_archive, write_archive
from .forest import Forest, ForestClassifier
from .mechanics import mechanical_features

FORMAT_VERSION = 2
# Chosen on a set of simulated pushes of its own. Seeds are fixed, so that a loaded model grows the same trees again.
TREES = 200
TREE_SETTINGS = {"splitter": "random", "max_features": 0.4, "min_samples_leaf": 2}
KERNEL_GAMMA = 0.005  # for standardised features
KERNEL_CENTRES = 300
FARTHEST = 2.5  # standard deviations. Beyond them the kernel would fade, and a very tall object would seem to slide
LOGISTIC_SETTINGS = {"alpha": 0.01, "max_iter": 2000}
MIRRORED_LABELS = {"left": "right", "right": "left"}
MIRRORED_MOTION = (1, -1, 1)  # a mirror reverses the rotation, and keeps the translation and the tilt


class Prediction(NamedTuple):
    """What a push will do.

    Attributes:
        label: The most probable label, such as `topple`, `slide`, `left` or `right`.
        probabilities: Of each label that the model was trained on. They sum to 1.
        motion: (3,): the translation in millimetres, the rotation in degrees counter-clockwise from above, and the
            tilt in degrees. Each is NaN if the training pushes lacked it.
    """

    label: str
    probabilities: dict[str, float]
    motion: Array


@dataclass(frozen=True, eq=False)
class AffordanceModel:
    """Predicts from an object's point cloud whether a push will topple, slide or turn it, and by how much.

    Make one with `fit`, `load` or `builtin`. It keeps its training table and grows its trees on first use, so a saved
    model is plain numbers.

    Attributes:
        features: (pushes, 2, features): of each training push, and of its mirror image.
        labels: (pushes,).
        motions: (pushes, 3), as in `Prediction.motion`.
    """

    features: Array
    labels: Array
    motions: Array

    @classmethod
    def fit(cls, *recordings: Recordings) -> "AffordanceModel":
        """Learns from labelled pushes and, where their labels are the usual four, from their mirror images too.

        Raises:
            InputError: The pushes have under two labels.
        """
        labels = np.concatenate([each.labels for each in recordings])
        if len(set(labels)) < 2:
            raise InputError("A model needs pushes with at least two different labels.")
        pushes = [push for each in recordings for push in each.pushes]
        features = [[mechanical_features(push), mechanical_features(push.mirrored())] for push in pushes]
        return cls(np.array(features), labels, np.concatenate([each.motions for each in recordings]))

    @classmethod
    def builtin(cls) -> "AffordanceModel":
        """The one that ships with the package. It was trained on simulated pushes, as docs/affordances.md says."""
        return cls.load(AFFORDANCE_MODEL)

    def predict(self, push: Push) -> Prediction:
        """What one push will do. Its points are in metres, with z the height above the table."""
        return self.predict_all([push])[0]

    def predict_all(self, pushes: Sequence[Push]) -> list[Prediction]:
        """As `predict` for each push, but faster."""
        return self.predict_features(np.array([mechanical_features(push) for push in pushes]))

    def predict_features(self, features: Array) -> list[Prediction]:
        """As `predict_all`, from features (pushes, features) such as `model.features[:, 0]`."""
        features = features[:, : self.features.shape[2]]  # a model of format 1 lacks the last two
        motions = np.full((len(features), len(MOTIONS)), np.nan)
        if self._regressor is not None:
            motions[:, self._known_motions] = self._regressor.predict(features)
        classes = np.unique(self._examples[1]).tolist()
        votes = [classifier.predict_proba(features) for classifier in self._classifiers]
        predictions = []
        for probabilities, motion in zip(np.mean(votes, axis=0), motions, strict=True):
            by_label = dict(zip(classes, probabilities.tolist(), strict=True))
            predictions.append(Prediction(classes[probabilities.argmax()], by_label, motion))
        return predictions

    def on(self, rows: Array) -> "AffordanceModel":
        """The model of some of the training pushes, given as indices or as a mask (pushes,)."""
        return AffordanceModel(self.features[rows], self.labels[rows], self.motions[rows])

    def save(self, path: str | Path) -> None:
        """Writes a NumPy `.npz` archive of plain arrays.

        Raises:
            InputError: `path` holds anything but an earlier affordance model.
        """
        about = {"format": FORMAT_VERSION, "kind": "AffordanceModel"}
        write_archive(path, about, features=self.features, labels=self.labels, motions=self.motions)

    @classmethod
    def load(cls, path: str | Path) -> "AffordanceModel":
        """Opens a saved model. Nothing in the file is run.

        Raises:
            InputError: The file cannot be read, is not an affordance model, or is from a newer version.
        """
        what = "an affordance model, as `pushsense affordance fit` saves"
        with reading_archive(path, what, FORMAT_VERSION) as (_, archive):
            return cls(archive["features"], archive["labels"], archive["motions"])

    @cached_property
    def _examples(self) -> tuple[Array, Array]:
        """The features and the labels that the classifiers learn from."""
        if not set(self.labels) <= set(LABELS):  # there is no telling what a mirror does to other labels
            return self.features[:, 0], self.labels
        mirrored_labels = [MIRRORED_LABELS.get(label, label) for label in self.labels]
        return _pushes_then_mirror_images(self.features), np.array([*self.labels, *mirrored_labels])

    @cached_property
    def _classifiers(self) -> tuple[ForestClassifier, Pipeline]:
        features, labels = self._examples
        trees = ForestClassifier(Forest(TREES, TREE_SETTINGS))
        kernel = Nystroem(gamma=KERNEL_GAMMA, n_components=min(KERNEL_CENTRES, len(labels)), random_state=0)
        clip = FunctionTransformer(np.clip, kw_args={"min": -FARTHEST, "max": FARTHEST})
        logistic = make_pipeline(StandardScaler(), clip, kernel, LogisticRegression(**LOGISTIC_SETTINGS))
        return trees.fit(features, labels), logistic.fit(features, labels)

    @cached_property
    def _known_motions(self) -> Array:
        """The columns of `motions` that the training pushes give."""
        return np.flatnonzero(np.isfinite(self.motions).any(axis=0))

    @cached_property
    def _regressor(self) -> Forest | None:
        is_complete = np.isfinite(self.motions[:, self._known_motions]).all(axis=1)
        if not len(self._known_motions) or not is_complete.any():
            return None
        motions = self.motions[is_complete]
        targets = np.vstack([motions, motions * MIRRORED_MOTION])[:, self._known_motions]
        features = _pushes_then_mirror_images(self.features[is_complete])
        return Forest(TREES, TREE_SETTINGS).fit(features, targets)


def _pushes_then_mirror_images(features: Array) -> Array:
    """From (pushes, 2, features) to (2 × pushes, features)."""
    return np.vstack([features[:, 0], features[:, 1]])
