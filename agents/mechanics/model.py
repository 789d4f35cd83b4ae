"""`MechanicsModel`, and its use for naming tracked objects."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.logs.tracked import FORCE_ERROR, MOTION_NAMES, TrackedLog, as_tracked, centred
from ...envs.mechanics import errors
from ...envs.mechanics.polygons import moments, turned
from ...envs.mechanics.pushing import Slides
from ...envs.mechanics.tracked_push import TrackedPush
from ..models.hypotheses import Hypotheses
from ..models.latent import LatentModel
from ..models.model import SavedModel
from ..models.pushes import Pushes, group_rows
from .belief import PropertyBelief
from .likelihood import Bodies, Expectation, expect, log_student, weigh_push

MOST_PUSHES = 200  # of one object that are used; by then the model's own error is all that is left
BODIES = 200  # that stand for one class
ALL_BODIES = 1500  # many classes share these, since MinEnt's table grows with classes × bodies
MOST_CLASSES = 60  # each then has 25
MISSED = -50.0  # the log likelihood of a reading, under a class whose outline the line misses


class MechanicsModel(LatentModel):
    """Infers an object's mass, friction and centre of mass from the mechanics of pushing.

    `MechanicsModel()` needs no training. On an env with free pushes, an agent's belief is then a `PropertyBelief`.
    `MechanicsModel.fit(log)` also names objects in tracked pushes: each class is a distribution over the properties.
    """

    stored = ("corners", "corner_counts", "bodies", "sliding_forces")

    def __init__(self, log: PushLog | SavedModel | None = None) -> None:
        if log is None:
            self.classes = self.action_names = self.effect_names = ()
            return
        super().__init__(log)
        if isinstance(log, SavedModel):
            return
        if not isinstance(log, TrackedLog) or log.effect_names[:3] != MOTION_NAMES or len(log.effect_names) == 4:
            raise InputError(
                "MechanicsModel learns from tracked pushes with all their effects, as read_tracked gives them "
                "(--outlines and --tip-radius on a command)."
            )
        require_known("object with an outline", self.classes, log.outlines)
        if len(self.classes) > MOST_CLASSES:
            raise InputError(f"MechanicsModel names up to {MOST_CLASSES} objects, and the log has {len(self.classes)}.")
        outlines = [centred(log.outlines[name]) for name in self.classes]
        self.corners, self.corner_counts = np.vstack(outlines), np.array([len(outline) for outline in outlines])
        count = min(BODIES, ALL_BODIES // len(self.classes))
        bodies, forces = zip(*(_draw_class(self.belief_from(log, name), count) for name in self.classes), strict=True)
        self.bodies, self.sliding_forces = np.array(bodies), np.array(forces)

    @classmethod
    def fit(cls, log: PushLog, effects: Sequence[str] | None = None) -> Self:
        """Learns each object's properties from a log of `read_tracked`. Copies count once.

        Raises:
            InputError: The log is not of tracked pushes or has over 60 objects, or `effects` lacks some motion.
        """
        log = log[~log.is_copy]
        return cls(log if effects is None else log.with_effects(effects))

    @staticmethod
    def belief_from(log: TrackedLog, name: str, support: Array | None = None) -> PropertyBelief:
        """What an object's tracked pushes say of it, with the centre of mass in its outline's frame.

        Args:
            log: From `read_tracked`. Of over 200 pushes on the object, 200 are taken evenly.
            name: One of its objects.
            support: (corners, 2): where in that frame the centre of mass may be; by default within the outline.
        """
        require_known("object with an outline", [name], log.outlines)
        centroid = moments(log.outlines[name]).centroid
        belief = PropertyBelief(errors.REAL, log.settings["tip_radius_m"])
        belief.begin(log.outlines[name] - centroid, None if support is None else support - centroid)
        belief.pose = np.append(centroid, 0)
        pushes = log[~log.is_copy].pushes_on(name)
        chosen = np.linspace(0, len(pushes) - 1, min(len(pushes), MOST_PUSHES)).round().astype(int)
        belief.add([pushes[index] for index in chosen])
        return belief

    def save(self, path: str | Path) -> None:
        """As `Model.save`, for one that was fitted."""
        if not self.classes:
            raise InputError("MechanicsModel() has learnt nothing, so there is nothing to save.")
        super().save(path)

    @property
    def ignores_copies(self) -> bool:
        return True

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """Their hidden values are `centre_of_mass_m`, from the outline's centroid, and `sliding_force_n`."""
        if not self.classes:
            raise InputError("MechanicsModel() names nothing. Use it with free pushes, as on Probe-v0, or fit it.")
        count = self.bodies.shape[1]
        labels = np.arange(len(self.classes)).repeat(count)
        hidden = {
            "centre_of_mass_m": self.bodies[..., :2].reshape(-1, 2),
            "sliding_force_n": self.sliding_forces.ravel(),
        }
        return Hypotheses(labels, np.full(len(labels), 1 / count), hidden)

    def weigh(self, pushes: Pushes) -> Array:
        """(n, hypotheses), up to a constant. A push without all its effects says nothing."""
        log_likelihoods = np.zeros((len(pushes), *self.bodies.shape[:2]))
        is_whole = ~np.isnan(pushes.effects).any(axis=1)
        whole = pushes[is_whole]
        actions, action_of_row = group_rows(whole.actions)
        lines = [self._as_tracked(0, action, np.zeros(3)) for action in actions]  # alike but for the outline
        for label, (outline, _, bodies) in enumerate(self._known):
            by_action = [expect(replace(line, outline=outline), bodies) for line in lines]
            log_likelihoods[is_whole, label] = self._weigh_class(label, whole, by_action, action_of_row)
        return log_likelihoods.reshape(len(pushes), -1)

    def _weigh_class(
        self, label: int, pushes: Pushes, by_action: list[Expectation | None], action_of_row: Array
    ) -> Array:
        """(n, bodies), given what the class is expected to do under each distinct action."""
        _, radius, bodies = self._known[label]
        log_likelihoods = np.full((len(pushes), len(bodies.centres)), MISSED)
        touches = np.array([expected is not None for expected in by_action], bool)
        if not touches.any():
            return log_likelihoods
        rows = touches[action_of_row]
        # A table of samples has many outcomes of one action, and they broadcast.
        taken = [0] if len(by_action) == 1 else (np.cumsum(touches) - 1)[action_of_row[rows]]
        origins, centres, slides = (np.array(part)[taken] for part in zip(*filter(None, by_action), strict=True))
        expected = Expectation(origins[:, None], centres, Slides(*slides.swapaxes(0, 1)))

        push = self._as_tracked(label, pushes.actions[rows, None], pushes.effects[rows, None])
        evidence = weigh_push(push, expected, bodies, errors.REAL, radius)
        log_likelihoods[rows] = evidence.log_likelihood
        if push.force is not None:
            misfit = (evidence.sliding_force - self.sliding_forces[label]) * np.sqrt(evidence.sliding_weight)
            log_likelihoods[rows] += log_student(misfit, np.ones(1))
        return log_likelihoods

    def _as_tracked(self, label: int, action: Array, effects: Array) -> TrackedPush:
        return as_tracked(self._known[label][0], self.settings["tip_radius_m"], action, effects)

    def imagine(self, action: Array, context: Array, count: int, rng: np.random.Generator) -> Pushes:
        """As `Model.imagine`. Where the line misses a class's outline, there is no reading."""
        effects = np.full((len(self.classes), count, len(self.effect_names)), np.nan)
        for label in range(len(self.classes)):
            drawn = self._draw_effects(label, action, rng.integers(self.bodies.shape[1], size=count), rng)
            effects[label] = drawn[:, : len(self.effect_names)]
        return Pushes.of(np.tile(action, (len(self.classes) * count, 1)), np.vstack(list(effects)))

    def _draw_effects(self, label: int, action: Array, rows: Array, rng: np.random.Generator) -> Array:
        _, radius, all_bodies = self._known[label]
        bodies = Bodies(*(values[rows] for values in all_bodies))
        push = self._as_tracked(label, action, np.zeros(3))
        expected = expect(push, bodies)
        if expected is None:
            return np.full((len(rows), 5), np.nan)
        origin, centres, slides = expected
        luck = bodies.error_scales * rng.standard_t(errors.DEGREES_OF_FREEDOM, (4, len(rows)))
        turn_error, aside_error = errors.REAL.of_motion(push.length)

        touched = np.array([push.tip_radius, 0.0])
        turn = slides.turn + luck[0] * turn_error / radius
        moved = slides.moved(touched, centres) + np.outer(luck[1] * aside_error, (0, 1))
        forward, left = 1000 * (moved + turned(origin - touched, turn) - origin).T
        force = self.sliding_forces[label, rows, None] * np.column_stack([slides.force_forward, slides.force_left])
        force = turned(force, luck[2] * errors.REAL.force_angle) * (1 + luck[3] * errors.REAL.force)[:, None]
        force += FORCE_ERROR * rng.standard_normal(force.shape)
        return np.column_stack([np.degrees(turn), forward, -left, force[:, 0], -force[:, 1]])

    @cached_property
    def _known(self) -> list[tuple[Array, float, Bodies]]:
        """Each class's outline, its radius of gyration, and its bodies."""
        outlines = np.split(self.corners, np.cumsum(self.corner_counts)[:-1])
        return [
            (outline, moments(outline).radius_of_gyration, Bodies(bodies[:, :2], *bodies[:, 2:].T.copy()))
            for outline, bodies in zip(outlines, self.bodies, strict=True)
        ]


def _draw_class(belief: PropertyBelief, count: int) -> tuple[Array, Array]:
    """Bodies (count, 5) from a posterior, and the sliding force (count,) of each."""
    rows, force = belief.posterior.resample(count), belief.posterior.sliding_force
    spreads = np.where(force.weight[rows] > 0, force.weight[rows], np.inf) ** -0.5
    forces = force.mean[rows] + spreads * np.random.default_rng(0).standard_normal(count)
    return np.column_stack(belief.likely_bodies(count)), forces
