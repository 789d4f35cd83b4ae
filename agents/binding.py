"""Matches a model's action and effect columns to an env's, by name."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from ..envs import InputError, PushRecord
from ..envs.common.arrays import Array
from ..envs.task.record import sensed
from ..envs.task.senses import LOOK_NAMES
from .belief import Belief, Beliefs, Prior
from .mechanics.binding import ProbeBinding, has_free_pushes
from .mechanics.model import MechanicsModel
from .models.model import Model, require_same_push
from .models.pushes import Pushes

# A continuous action space is searched on a grid. The sizes are chosen by hand.
GRID_FIRST_COLUMN = 17  # in a push, the position across the object
GRID_OTHER_COLUMNS = 3  # in a push, the speed
RANGE_TOLERANCE = 1e-6  # of the trained range: allows for the rounding of actions to float32
# On a continuous env, actions this near to a failed one count as failed too. It is a share of the trained range, and
# just over two steps of the grid of positions.
FAILURE_RADIUS = 0.13


def bind(model: Model, env: gym.Env, target: str | None = None, precision: float | None = None) -> Any:
    """A `ProbeBinding` for a `MechanicsModel` with free pushes, and else a `Binding`."""
    if isinstance(env.unwrapped, gym.vector.VectorEnv) or not hasattr(env.unwrapped, "effect_names"):
        raise InputError("An agent serves one pushsense env, wrapped or not. For a vector env, make one for each.")
    if isinstance(model, MechanicsModel) and has_free_pushes(env):
        return ProbeBinding(model, env, target, precision)
    if target is not None or precision is not None:
        raise InputError("target and precision are for a MechanicsModel on an env with free pushes.")
    return Binding(model, env)


class Binding:
    """Refuses an env that the model was not trained for, and translates between their columns.

    Attributes:
        model: The model as it applies to this env; see `Model.for_hardware` and `Model.for_senses`.
        continuous: Whether the env's action space is a `Box`.
        candidates: The actions to choose from (n, the model's action columns), in the model's units.
        commands: For each candidate, the member of the env's action space that executes it.
    """

    def __init__(self, model: Model, env: gym.Env) -> None:
        base: Any = env.unwrapped
        _require_compatible(model, base)
        if getattr(base, "on_hardware", False):
            model = model.for_hardware()
        self.model = model.for_senses(getattr(base, "senses", ()), getattr(base, "force_error", 0.0))
        self._action_columns = [base.action_names.index(name) for name in model.action_names]
        self._effect_columns = [base.effect_names.index(name) for name in model.effect_names]

        actions = np.asarray(base.actions)
        self.continuous = isinstance(env.action_space, gym.spaces.Box)
        self.commands: Any = range(len(actions))
        if self.continuous:
            self.commands = _grid(columns=actions.shape[1])
            actions = actions.min(axis=0) + (self.commands + 1) / 2 * np.ptp(actions, axis=0)
        self.candidates = actions[:, self._action_columns]
        _require_trained(model, self.candidates)

    def new_belief(self, prior: Prior | None) -> Belief:
        return Belief(self.model, prior)

    def tell(self, belief: Belief, observation: dict[str, Any]) -> tuple[Array, bool]:
        """Gives the belief a push. Returns a mask of the candidates that would fail as it did, and if it was news."""
        push = self.read(observation)
        offsets = self.model.unit_actions(self.candidates) - self.model.unit_actions(push.action)
        distances = abs(offsets).max(axis=1)
        radius = FAILURE_RADIUS if self.continuous else 0
        return distances <= distances.min() + radius, belief.observe(push)

    def command(self, belief: Belief, costs: Array) -> Any:
        """The member of the env's action space for the cheapest of the costs (candidates,)."""
        return self.commands[costs.argmin()].copy() if self.continuous else int(costs.argmin())

    def is_done(self, belief: Belief, confidence: float) -> bool:
        return belief.confidence >= confidence

    def read(self, observation: dict[str, Any]) -> PushRecord:
        """The push that an observation tells of, in the model's columns."""
        return PushRecord.from_observation(observation).with_columns(self._action_columns, self._effect_columns)

    def look_ahead(self, belief: Belief, observation: dict[str, Any]) -> None:
        """Gives the belief what an observation tells before the next push: its look, or the keys of the context."""
        if self.model.sees:
            belief.look(sensed(observation, "look"))
        else:
            values = [np.asarray(observation.get(name, np.nan)).item() for name in self.model.context_names]
            belief.context = np.array([values], float)

    def read_many(self, observations: dict[str, Any]) -> Pushes:
        """As `read`, for the observations of a vector env."""
        effects = np.where(observations["measured"][:, None], observations["effect"][:, self._effect_columns], np.nan)
        pushes = Pushes.of(observations["action"][:, self._action_columns], effects, observations["ending"])
        looks = _sensed_rows(observations, "look_before", pushes.looks)
        return replace(pushes, looks=looks, forces=_sensed_rows(observations, "force", pushes.forces))

    def look_at_many(self, beliefs: Beliefs, observations: dict[str, Any], mask: Array) -> None:
        """As `look_ahead`, for some episodes (episodes,) of a vector env."""
        context = beliefs.context
        if self.model.sees:
            nothing = np.full((len(mask), len(LOOK_NAMES)), np.nan)
            beliefs.see(np.where(mask[:, None], _sensed_rows(observations, "look", nothing), nothing))
        elif self.model.context_names:
            keys = [observations.get(name, np.full(len(mask), np.nan)) for name in self.model.context_names]
            beliefs.context = np.column_stack(keys).astype(float)
        beliefs.context = np.where(mask[:, None], beliefs.context, context)


def _sensed_rows(observations: dict[str, Any], key: str, nothing: Array) -> Array:
    """A sense's values, with NaN for rows of zeros."""
    if key not in observations:
        return nothing
    return np.where(observations[key].any(axis=1, keepdims=True), observations[key], np.nan)


def _grid(columns: int) -> Array:
    """Points (n, columns) that cover [-1, 1] in each column."""
    sizes = [GRID_FIRST_COLUMN] + [GRID_OTHER_COLUMNS] * (columns - 1)
    axes = [np.linspace(-1, 1, size, dtype=np.float32) for size in sizes]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, columns)


def _require_compatible(model: Model, env: Any) -> None:
    if not model.classes:
        raise InputError('MechanicsModel() needs free pushes: pushsense/Probe-v0, or an env with aim="free".')
    if set(env.action_names) != set(model.action_names):
        raise InputError(f"The model's actions are {model.action_names}, but the env's are {env.action_names}.")
    missing = [name for name in model.effect_names if name not in env.effect_names]
    if missing:
        raise InputError(f"The model needs the effect {missing[0]!r}. The env has: {', '.join(env.effect_names)}.")
    require_same_push(model.settings, getattr(env, "settings", {}), "env")


def _require_trained(model: Model, actions: Array) -> None:
    low, high = model.action_range
    tolerance = RANGE_TOLERANCE * (high - low) + 1e-12
    outside = (actions < low - tolerance) | (actions > high + tolerance)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise InputError(
            f"The env offers {model.action_names[column]} = {actions[row, column]:g}, but the model was "
            f"trained on {low[column]:g} to {high[column]:g}. Train on a log that covers the env's actions."
        )
