"""The study of the affordance paper (its section IV), and the tests that go beyond it."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from ...envs import InputError
from ...envs.affordance import Recordings, grounded_features, non_grounded_features
from ...envs.affordance.recordings import MOTIONS
from ...envs.common.arrays import Array
from ...envs.common.parallel import Workers
from ...envs.common.validation import require_between
from ..study.intervals import student_quantile
from .forest import Forest, ForestClassifier
from .lvq import GRLVQ, SRNG
from .model import AffordanceModel

CLASSIFIERS = ("GRLVQ", "SRNG", "SVM", "Logistic", "Forest")
FEATURE_SETS = ("non-grounded", "grounded")
FINER_FEATURE_SETS = {"grounded, 3 slabs": 3, "grounded, 4 slabs": 4}  # cells along each axis, where the paper has 2
OURS = ("AffordanceModel", "mechanical")
UNSEEN = "unseen objects"

PAPER_TRIALS = 10
MANY_PUSHES = 300  # above which one trial is precise enough
# The rest are chosen by hand.
FEWEST_PUSHES = 12
FEWEST_OF_A_LABEL = 4
FOREST_TREES = 500
SVM_GRID = {"svc__C": [1, 10, 100, 1000], "svc__gamma": [0.001, 0.01, 0.1]}
SVM_INNER_FOLDS = 3

Key = tuple[str, ...]  # a classifier and a feature set, followed by UNSEEN for splits by object
Split = tuple[Array, Array]  # the rows to train on and to test on
Trial = list[Split]  # one cross-validation


class ClassifierResult(NamedTuple):
    """Of one classifier on one feature set, over all trials.

    Attributes:
        predicted: (trials, pushes): each push's label, from the fold in which it was held out.
        right: (trials, pushes): whether that is its true label.
        training: (trials × folds,): the accuracy on each fold's training pushes.
        test: (trials × folds,): the accuracy on each fold's test pushes.
        relevances: (features,): their mean over the folds, for GRLVQ and SRNG; otherwise empty.
        motions: (trials, pushes, 3), as in `Prediction.motion`; NaN except for `AffordanceModel`.
    """

    predicted: Array
    right: Array
    training: Array
    test: Array
    relevances: Array
    motions: Array


@dataclass(frozen=True)
class AffordanceStudy:
    """What `study` found.

    Attributes:
        recordings: The pushes that were studied.
        model: `AffordanceModel` on all of them.
        outcomes: By classifier and feature set, as in `("SRNG", "grounded")`. A key that goes on with
            `"unseen objects"` had no object on both sides of a split. Each has `predicted` and `right`
            (trials, pushes), and the `training` and `test` accuracy of each fold.
        settings: The `trials`, `folds`, `epochs` and `seed`.
    """

    recordings: Recordings
    model: AffordanceModel
    outcomes: dict[Key, ClassifierResult]
    settings: dict[str, int]

    def difference(self, first: Key, second: Key) -> tuple[float, float]:
        """Compares two keys of `outcomes`. Trials reuse the pushes, so the interval counts each push once.

        Returns:
            The first's accuracy less the second's, as a share, and half the 95% interval of that paired difference.
        """
        by_push = self.outcomes[first].right.mean(axis=0) - self.outcomes[second].right.mean(axis=0)
        margin = student_quantile(len(by_push)) * by_push.std(ddof=1) / len(by_push) ** 0.5
        return float(by_push.mean()), float(margin)


def study(
    recordings: Recordings,
    trials: int | None = None,
    folds: int = 10,
    epochs: int = 5000,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> AffordanceStudy:
    """Cross-validates five classifiers on grounded and non-grounded shape features, and `AffordanceModel` beside them.

    Grounded features describe the cloud in the frame of the push, and non-grounded ones in a frame of the object.

    Args:
        recordings: Labelled pushes.
        trials: Repeats of the cross-validation, up to 100. By default ten, or one for over 300 pushes.
        folds: From 2 to 20.
        epochs: Of `GRLVQ` and `SRNG`.
        seed: Seeds the splits and the classifiers.
        workers: Processes to use; all cores by default.
        progress: Whether to show a progress bar on a terminal.

    Raises:
        InputError: An argument is outside its range, there are under 12 pushes or under two for each fold, or under
            two labels have four pushes each.
    """
    if trials is None:
        trials = PAPER_TRIALS if len(recordings) <= MANY_PUSHES else 1
    require_between("trials", trials, 1, 100)
    require_between("folds", folds, 2, 20)
    labels = recordings.labels
    _require_enough_pushes(labels, folds)

    model = AffordanceModel.fit(recordings)
    features: dict[str, Any] = {"mechanical": model, **_shape_features(recordings)}
    plan = _plan(recordings, trials, folds, seed)
    jobs = []
    for (classifier, feature_set, *_), planned in plan.items():
        splits = [split for trial in planned for split in trial]
        for number, (train, _) in enumerate(splits):
            jobs.append(partial(_fit_fold, classifier, features[feature_set], labels, train, epochs, seed + number))
    with Workers(workers) as pool:
        fitted = iter(pool.run(jobs, "fit", progress))
    results = {key: _gather(planned, fitted, labels) for key, planned in plan.items()}
    settings = {"trials": trials, "folds": folds, "epochs": epochs, "seed": seed}
    return AffordanceStudy(recordings, model, results, settings)


def _require_enough_pushes(labels: Array, folds: int) -> None:
    needed = max(2 * folds, FEWEST_PUSHES)
    _, counts = np.unique(labels, return_counts=True)
    if len(labels) < needed or (counts >= FEWEST_OF_A_LABEL).sum() < 2:
        raise InputError(f"The study needs {needed} pushes or more, and two labels with four each.")


def _shape_features(recordings: Recordings) -> dict[str, Array]:
    """Each feature set's table (pushes, features)."""
    pushes = recordings.pushes
    tables = {
        "non-grounded": np.array([non_grounded_features(push) for push in pushes]),
        "grounded": np.array([grounded_features(push) for push in pushes]),
    }
    for name, divisions in FINER_FEATURE_SETS.items():
        tables[name] = np.array([grounded_features(push, divisions) for push in pushes])
    return tables


def _plan(recordings: Recordings, trials: int, folds: int, seed: int) -> dict[Key, list[Trial]]:
    """What is tested, and on which splits. Sharing the splits makes the results paired."""
    labels = recordings.labels
    shuffled = [list(KFold(folds, shuffle=True, random_state=seed + trial).split(labels)) for trial in range(trials)]
    plan: dict[Key, list[Trial]] = {}
    for classifier in CLASSIFIERS:
        for feature_set in FEATURE_SETS:
            plan[classifier, feature_set] = shuffled
    plan[OURS] = shuffled
    for feature_set in FINER_FEATURE_SETS:
        plan["Forest", feature_set] = shuffled[:1]

    objects = len(set(recordings.objects))
    by_object = list(GroupKFold(min(objects, folds)).split(labels, groups=recordings.objects)) if objects > 1 else []
    if by_object and all(len(set(labels[train])) > 1 for train, _ in by_object):
        for classifier, feature_set in (("Forest", "non-grounded"), ("Forest", "grounded"), OURS):
            plan[classifier, feature_set, UNSEEN] = [by_object]
    return plan


class _FittedFold(NamedTuple):
    """What a classifier that was trained on one fold says of every push, held out or not."""

    labels: Array
    motions: Array
    relevances: Array


def _fit_fold(
    name: str, features: Array | AffordanceModel, labels: Array, train: Array, epochs: int, seed: int
) -> _FittedFold:
    """An `AffordanceModel` holds its own features, so it stands in for them."""
    no_relevances = np.empty(0)
    # Without a penalty, logistic regression has no optimum to converge to on classes that can be separated.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if isinstance(features, AffordanceModel):
            predictions = features.on(train).predict_features(features.features[:, 0])
            predicted = np.array([prediction.label for prediction in predictions])
            motions = np.array([prediction.motion for prediction in predictions])
            return _FittedFold(predicted, motions, no_relevances)
        classifier = _classifier(name, epochs, seed).fit(features[train], labels[train])
        no_motions = np.full((len(labels), len(MOTIONS)), np.nan)
        relevances = classifier[-1].relevances_ if name in ("GRLVQ", "SRNG") else no_relevances
        return _FittedFold(classifier.predict(features), no_motions, relevances)


def _classifier(name: str, epochs: int, seed: int) -> Any:
    """Scaling is part of each, so it is fitted inside the fold."""
    if name == "Forest":
        return ForestClassifier(Forest(FOREST_TREES, {"max_features": "sqrt"}, bootstrap=True, seed=seed))
    if name == "SVM":
        inner_folds = KFold(SVM_INNER_FOLDS, shuffle=True, random_state=seed)
        return GridSearchCV(make_pipeline(StandardScaler(), SVC()), SVM_GRID, cv=inner_folds)
    if name == "Logistic":
        return make_pipeline(StandardScaler(), LogisticRegression(alpha=0, max_iter=1000))
    learner = GRLVQ if name == "GRLVQ" else SRNG
    return make_pipeline(StandardScaler(), learner(epochs=epochs, random_state=seed))


def _gather(trials: list[Trial], fitted: Iterator[_FittedFold], labels: Array) -> ClassifierResult:
    """Takes one of `fitted` for each split of `trials`."""
    predicted = np.empty((len(trials), len(labels)), object)
    motions = np.empty((len(trials), len(labels), len(MOTIONS)))
    training_accuracies = []
    test_accuracies = []
    relevances = []
    for number, trial in enumerate(trials):
        for train, test in trial:
            fold = next(fitted)
            predicted[number, test] = fold.labels[test]
            motions[number, test] = fold.motions[test]
            right = fold.labels == labels
            training_accuracies.append(right[train].mean())
            test_accuracies.append(right[test].mean())
            relevances.append(fold.relevances)
    return ClassifierResult(
        predicted=predicted,
        right=predicted == labels,
        training=np.array(training_accuracies),
        test=np.array(test_accuracies),
        relevances=np.mean(relevances, axis=0),
        motions=motions,
    )
