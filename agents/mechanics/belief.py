"""The belief about one object's mass, friction and centre of mass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...envs import Failure, InputError
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.mechanics.errors import ModelErrors
from ...envs.mechanics.polygons import placed, turned, without_repeats
from ...envs.mechanics.pushing import Contact, Slides
from ...envs.mechanics.tracked_push import TrackedPush
from ...envs.probe import spaces
from ...envs.task.spaces import Observation, parameters_of
from .estimates import Estimate, draw_centres, draw_loads
from .likelihood import Bodies
from .posterior import NOTHING, Posterior
from .prior import ERROR_SCALE, Prior

ROLLS_ON = 0.02  # m farther than the finger went; what slides stops within a few millimetres
UNFELT = 3  # standard errors of the force
MISFIT = 2.5  # times the model's usual errors
DIRECTIONS_DEG = np.arange(-180, 180, 30) + 15  # in which an agent pushes
_DIRECTIONS = np.array([np.cos(np.radians(DIRECTIONS_DEG)), np.sin(np.radians(DIRECTIONS_DEG))])
SUMMARY_SIZE = 21
PREDICTED = 64  # objects that a prediction is made for

ROLLS = "it rolls, and the model is of sliding"
TOPPLES = "it toppled; push lower, or stand it on a wider side"
TOO_HEAVY = "it is too heavy for the arm's limits"
DOES_NOT_FIT = "it does not move as a rigid object on a flat table would"
LOST = "the camera lost sight of it"
NOT_PUSHED = "no push was read since it was last set down or lost from view, so this is the prior"
NO_FORCE = "no force was felt, so this is the prior"
NO_INERTIA = "inertia was not felt, so only the prior tells mass from friction"
_PROBLEMS = {Failure.TOPPLED: TOPPLES, Failure.TOO_HEAVY: TOO_HEAVY}


class PredictedMotion(NamedTuple):
    """The motion that a push should give: x and y of the outline's frame in metres, and its turn in radians.

    Attributes:
        mean: (3,): what to add to the observation's `pose`.
        spread: (3,): standard deviations, from what is not known of the object and from the model's own error.
    """

    mean: Array
    spread: Array


class PropertyBelief:
    """What `agent.belief` is for a `MechanicsModel`.

    Attributes:
        outline: (corners, 2), in its own frame.
        pose: (3,): x, y and yaw of that frame, in the arm's.
        outline_number: As in the observation. It changes when the outline gets a new frame.
        readings: How many pushes were measured. One that only knocked or rolled the object counts, but tells nothing.
    """

    episodes = 1

    def __init__(self, errors: ModelErrors, tip_radius: float) -> None:
        self.errors, self.tip_radius = errors, tip_radius
        self.reset()

    def reset(self, prior: None = None) -> None:
        """Forgets the object. It takes no prior, which is over names."""
        if prior is not None:
            raise InputError("A prior is over names, and free pushes with MechanicsModel name nothing.")
        self._posterior: Posterior | None = None
        self.outline_number = -1
        self.pose = np.zeros(3)
        self._rolled = self._failed = ""
        self.readings = 0

    def begin(self, outline: Array, support: Array | None = None) -> None:
        """Starts on a new outline. What is known of the mass and the friction is kept, and the centre's place is not.

        Args:
            outline: (corners, 2), in metres, anticlockwise.
            support: An outline within which the centre of mass is taken to lie; by default the same.
        """
        known = self._posterior.known if self._posterior else NOTHING
        self.outline, self.pose = outline, np.zeros(3)
        self._posterior = Posterior(Prior(outline if support is None else support), self.errors, known)

    def add(self, pushes: Sequence[TrackedPush]) -> None:
        """Takes pushes on that outline."""
        rolled = sum(map(_rolled_on, pushes))
        if rolled > len(pushes) / 2:
            self._rolled = ROLLS
        self.posterior.add([push for push in pushes if not (_rolled_on(push) or _was_knocked(push))])
        self.readings += len(pushes)
        self._failed = ""

    def observe(self, observation: Observation) -> None:
        """Takes an observation of a free push, or of a reset."""
        outline = without_repeats(observation["outline"])
        if len(outline):
            if observation["outline_number"].item() != self.outline_number:
                self.outline_number = observation["outline_number"].item()
                self.begin(outline)
            self.outline, self.pose = outline, np.array(observation["pose"])
        failure = spaces.FAILURES[int(observation["failure"])]
        if observation["measured"]:
            self.add([TrackedPush.from_observation(observation, self.tip_radius)])
        elif failure == Failure.LEFT_VIEW:
            self._rolled = ROLLS
        elif failure in (Failure.AT_EDGE, Failure.VIEW_LOST, Failure.NOT_SEEN):
            self._failed = LOST
        elif failure == Failure.TOPPLED or (failure == Failure.TOO_HEAVY and not self.readings):
            self._failed = _PROBLEMS[Failure(failure)]

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None:
            raise InputError("No object has been seen yet. Give agent.observe the observation of env.reset.")
        return self._posterior

    @property
    def problem(self) -> str:
        """Why the object cannot be estimated; empty if it can. A later push that slides it clears a failed one."""
        if self._rolled or self._failed or self._posterior is None:
            return self._rolled or self._failed
        error_scale = np.exp(self.posterior.weights @ self.posterior.particles[:, ERROR_SCALE])
        return DOES_NOT_FIT if error_scale > MISFIT else ""

    def draws(self, name: str) -> Array:
        """Equally likely values (n,) of a property, or places (n, 2) of the centre of mass."""
        require_known("property", [name], spaces.PROPERTIES)
        if name == "centre_of_mass_m":
            return placed(draw_centres(self.posterior), self.pose)
        return draw_loads(self.posterior)[name]

    def estimate(self, name: str) -> Estimate:
        """One property, with its 90% interval.

        Args:
            name: `mass_kg`, `friction`, `sliding_force_n`, or `centre_of_mass_m`: x and y in the arm's frame, where
                the object now stands.

        Raises:
            InputError: The name is unknown, or no object has been seen.
        """
        draws = self.draws(name)
        if problem := self.problem:
            return Estimate.of(np.full_like(draws, np.nan), problem)
        if name == "centre_of_mass_m":
            return Estimate.of(draws, "" if self.posterior.pushes else NOT_PUSHED)
        if not self.posterior.sliding_force.weight.any():
            return Estimate.of(draws, NO_FORCE)
        return Estimate.of(draws, "" if name == "sliding_force_n" or self.posterior.mass.weight.any() else NO_INERTIA)

    @property
    def entropy(self) -> float:
        """In nats up to a constant: of the centre of mass, the mass and the friction, if all were normal."""
        loads = draw_loads(self.posterior)
        spreads = np.log(loads["mass_kg"]).std() * np.log(loads["friction"]).std()
        return float(np.log(draw_centres(self.posterior).var(axis=0).sum() * spreads))

    @property
    def summary(self) -> Array:
        """(21,): what `BeliefWrapper` observes, in metres along the arm's axes.

        - 0, 1: the mean of the centre of mass.
        - 2 to 4: its covariance, as xx, xy and yy.
        - 5 to 16: how far the outline reaches from that mean towards -165°, -135°, ... 165°.
        - 17, 18: the logarithm of one plus the relative precision of the sliding force, and of the mass.
        - 19: 1 if the outline is round, so that its turns do not show.
        - 20: how many pushes have been read.
        """
        posterior = self.posterior
        weights, centres = posterior.weights, posterior.centres
        mean = weights @ centres
        offsets = centres - mean
        cos, sin = np.cos(self.pose[2]), np.sin(self.pose[2])
        turn = np.array([(cos, -sin), (sin, cos)])
        covariance = turn @ ((weights * offsets.T) @ offsets) @ turn.T
        reaches = ((self.outline - mean) @ (turn.T @ _DIRECTIONS)).max(axis=0)
        force, force_weight, mass, mass_weight = posterior.known
        precisions = np.log1p([force**2 * force_weight, mass**2 * mass_weight])
        is_round = bool(posterior.pushes) and posterior.pushes[-1].turn is None
        place = self.pose[:2] + turn @ mean
        return np.concatenate([place, covariance.ravel()[[0, 1, 3]], reaches, precisions, [is_round, self.readings]])

    def predict(self, action: Any) -> PredictedMotion:
        """The motion to expect of a member of the env's action space, on the object as it now stands.

        Raises:
            InputError: The action is not in that space, or no object has been seen.
        """
        parameters = parameters_of(action, spaces.action_space(), spaces.ACTION_RANGE)
        bodies = self.likely_bodies(PREDICTED)
        contact, slides = self.imagine(parameters, bodies)
        origin, centres = contact.local(np.zeros(2)), contact.local(bodies.centres)
        motions = np.column_stack(
            [turned(slides.moved(origin, centres) - origin, np.radians(parameters[0])), slides.turn]
        )
        turn_error, aside_error = self.errors.of_motion(parameters[-1])
        noise = np.array([*np.full(2, np.hypot(aside_error, turn_error)), turn_error / self.posterior.prior.radius])
        return PredictedMotion(motions.mean(axis=0), np.hypot(motions.std(axis=0), bodies.error_scales.mean() * noise))

    def likely_bodies(self, count: int) -> Bodies:
        rows = self.posterior.resample(count)
        return Bodies(*(values[rows] for values in self.posterior.bodies))

    def imagine(self, parameters: Array, bodies: Bodies) -> tuple[Contact, Slides]:
        """What the push with these values of the env's `action_names` would do to each body."""
        direction_deg, position, _, _, length = parameters
        direction = np.radians(direction_deg) - self.pose[2]
        sideways = np.array([-np.sin(direction), np.cos(direction)])
        aside = self.outline @ sideways
        left = spaces.across(aside.max(), aside.min(), position, self.tip_radius)
        contact = Contact.of(self.outline, left * sideways, direction, self.tip_radius)
        assert contact, "every position lies within the outline"
        centres = contact.local(bodies.centres)
        return contact, contact.slides(length, centres, bodies.support_radii, bodies.finger_frictions)

    def __repr__(self) -> str:
        return f"PropertyBelief({self.problem or f'after {self.readings} readings'})"


def _was_knocked(push: TrackedPush) -> bool:
    """Whether it ended up behind where it stood, with no force in the stroke. Then something else has moved it."""
    if push.force is None or np.hypot(*push.force[:2]) > UNFELT * push.force[2]:
        return False
    middle = push.outline.mean(axis=0)
    shift = turned(middle, push.turn or 0.0) + push.shift - middle
    return bool(shift @ (np.cos(push.direction), np.sin(push.direction)) < 0)


def _rolled_on(push: TrackedPush) -> bool:
    """Whether the whole outline ended up well ahead of the finger."""
    ahead = np.array([np.cos(push.direction), np.sin(push.direction)])
    after = turned(push.outline, push.turn or 0.0) + push.shift
    contact = Contact.of(push.outline, push.on_line, push.direction, push.tip_radius)
    if contact is None:
        return False
    return bool((after @ ahead).min() > contact.origin @ ahead + push.length + push.tip_radius + ROLLS_ON)
