"""What a study compares: tracks, and the conditions on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from ...envs.logs.replay import ReplayEnv
from ..mechanics.model import MechanicsModel
from ..models.model import Model
from ..models.paper import PAPER_EFFECTS, PaperModel
from ..policies.agent import Agent
from .episodes import Episodes
from .intervals import Score
from .protocol import Splitter

NEAR_HIGHEST = 0.1  # of a column's range: a value this near the highest counts as the highest; chosen by hand
# PaperModel's Gaussian processes are faster to fit in batches while they are small. Both are chosen by hand.
BATCHED_PROCESSES = 320  # a job fits about this many at once
MOST_BATCHED_ACTIONS = 50  # distinct ones in the log


@dataclass(frozen=True)
class Track:
    """A model and what it is asked.

    Attributes:
        model: The class that is fitted.
        policies: Each is one condition of the study.
        effects: The effect columns to use. None leaves the choice to the model.
        one_dimensional: Whether only the first action column varies, with the others at their highest.
        categories: Each object's category; empty where the objects themselves are the classes.
        senses: Those of the log that the model may use.
    """

    model: type[Model]
    policies: tuple[type[Agent], ...]
    effects: tuple[str, ...] | None = None
    one_dimensional: bool = False
    categories: Mapping[str, str] = field(default_factory=dict)
    senses: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Such as `PaperModel, 10 categories` or `EffectModel with look`."""
        name = self.model.__name__
        if self.senses:
            name += f" with {' and '.join(self.senses)}"
        if self.one_dimensional:
            name += ", 1-D"
        if self.categories:
            name += f", {len(set(self.categories.values()))} categories"
        return name

    def offered(self, menu: Array) -> Array:
        """Indices of the actions of the menu (actions, action columns) that this track may use."""
        if not self.one_dimensional:
            return np.arange(len(menu))
        others = menu[:, 1:]
        is_highest = others >= others.max(axis=0) - NEAR_HIGHEST * np.ptp(others, axis=0)
        return np.flatnonzero(is_highest.all(axis=1))

    def one_thread(self) -> threadpool_limits:
        """A context in which sums have one order, so that results do not depend on the number of cores."""
        if self.model is not MechanicsModel:
            load_torch()  # first, so that the limit covers it
        return threadpool_limits(1)

    def fits_at_once(self, log: PushLog) -> int:
        """How many models a job should give to `fit`. It depends on the log, and not on the number of workers."""
        if self.model is not PaperModel or len(np.unique(log.actions, axis=0)) > MOST_BATCHED_ACTIONS:
            return 1
        return max(BATCHED_PROCESSES // (len(PAPER_EFFECTS) * len(log.classes)), 1)

    def fit(self, splitter: Splitter, row_sets: Sequence[Array]) -> list[tuple[Model, ReplayEnv]]:
        """For each set of training rows, a model and an env that holds those rows alone."""
        log = splitter.log.renamed(self.categories).with_senses(self.senses)
        offered = self.offered(splitter.menu)
        row_is_offered = np.isin(splitter.action_of_row, offered)
        training_logs = [log[rows[row_is_offered[rows]]] for rows in row_sets]
        for training in training_logs:
            missing = sorted(set(log.classes) - set(training.classes))
            if missing:
                raise InputError(f"{missing[0]!r} has too few pushes for the track {self.name!r}.")
        models = self.model.fit_all(training_logs, self.effects)
        # The menu comes from the whole log, so its outermost actions may lie beyond one fold's training pushes.
        actions = splitter.menu[offered]
        envs = [
            ReplayEnv(training, actions=actions.clip(*training.action_range), senses=training.senses)
            for training in training_logs
        ]
        return list(zip(models, envs, strict=True))

    def truth(self, model: Model, objects: Sequence[str]) -> Array:
        """The right answer for each object, as an index into the model's classes."""
        return np.array([model.classes.index(self.categories.get(name, name)) for name in objects])


@dataclass(frozen=True)
class Condition:
    """One policy on one track, with its results.

    Attributes:
        track: The model, and what it was asked.
        policy: The name of the policy's class.
        episodes: Ordered by shuffle, fold, object and sequence.
        scores: Each has a `value`, and the `low`, `high` and `margin` of its 95% interval. `accuracy`,
            `stated_confidence`, `overconfidence` and `true_probability` are means (pushes,) after each push.
            `reached`, `right_when_reached` and `pushes_at_least` are about stopping at the protocol's confidence.
    """

    track: Track
    policy: str
    episodes: Episodes
    scores: dict[str, Score]

    @property
    def name(self) -> str:
        """Such as `PaperModel / MinEnt`."""
        return f"{self.track.name} / {self.policy}"


def require_subclasses(kind: str, base: type, members: Sequence[type]) -> None:
    for member in members:
        if not (isinstance(member, type) and issubclass(member, base)):
            raise InputError(f"A {kind} must be a subclass of pushsense.agents.{base.__name__}, not {member!r}.")
    if len({member.__name__ for member in members}) < len(set(members)):
        raise InputError(f"Each {kind} needs a class name of its own, since results go by name.")


def load_torch() -> None:
    """It takes seconds and half a gigabyte, so the package leaves it until it is needed."""
    from ..models import gp  # noqa: F401
