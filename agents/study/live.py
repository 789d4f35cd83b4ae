"""A live study: models are trained on the whole log, and tested in the simulator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from ...envs import InputError
from ...envs.common.errors import require_known
from ...envs.common.parallel import Workers
from ...envs.logs.replay import ReplayEnv
from ...envs.logs.sampler import NO_ROW
from ...envs.sim.collect import shared_env
from ..binding import Binding
from ..models.model import Model
from ..play import play_episode
from ..policies.agent import Agent
from .episodes import Episodes
from .intervals import Score
from .protocol import Splitter
from .scores import NO_SHARES, outcomes
from .tracks import Condition, Track


def play_tracks(
    tracks: Sequence[Track], splitter: Splitter, env_options: Mapping[str, Any], pool: Workers, progress: bool
) -> list[Condition]:
    """Every policy on every track, in a simulator that is made with `env_options`."""
    protocol = splitter.protocol
    objects = splitter.log.classes
    jobs = []
    for track in tracks:
        [(model, training_env)] = track.fit(splitter, [splitter.rows])
        for sequence in range(protocol.sequences):
            # The leading 1 keeps these seeds apart from those of `collect`, which may have made the training log.
            seed = (1, protocol.seed, sequence, 1)
            jobs.append(_Job(track, model, training_env, objects, protocol.pushes, seed, env_options))
    results = iter(pool.run(jobs, "round", progress))

    # Episodes arrive by sequence and then by object. This is where each (object, sequence) is among them.
    places = np.arange(protocol.sequences * len(objects)).reshape(protocol.sequences, -1).T
    strata = np.repeat(np.arange(len(objects)), protocol.sequences)
    conditions = []
    for track in tracks:
        by_sequence = [next(results) for _ in range(protocol.sequences)]
        for index, policy in enumerate(track.policies):
            episodes = Episodes.join([by_policy[index] for by_policy in by_sequence])[places.ravel()]
            scores = {}
            for name, values in outcomes(episodes, protocol.confidence).items():
                score = Score.of_episodes(values, strata, is_share=name not in NO_SHARES)
                scores[name] = score if protocol.resamples else replace(score, changes=score.changes[:0])
            conditions.append(Condition(track, policy.__name__, episodes, scores))
    return conditions


@dataclass(frozen=True)
class _Job:
    """One episode for each object and policy. Every policy meets the same placements, friction and noise."""

    track: Track
    model: Model
    training_env: ReplayEnv
    objects: Sequence[str]
    pushes: int
    seed: Sequence[int]
    env_options: Mapping[str, Any]

    def __call__(self) -> list[Episodes]:
        with self.track.one_thread():
            simulator = shared_env({**self.env_options, "senses": self.track.senses})
            require_known("object for the simulator", self.objects, simulator.objects)
            if not self.track.one_dimensional:
                Binding(self.model, simulator)  # refuses a simulator that the model was not trained for
            env = _AsInTraining(simulator, self.training_env)
            return [self._play(policy, env) for policy in self.track.policies]

    def _play(self, policy: type[Agent], env: gym.Env) -> Episodes:
        policy_seed, *env_seeds = np.random.default_rng(self.seed).integers(2**32, size=1 + len(self.objects)).tolist()
        agent = policy(self.model, self.training_env, seed=policy_seed)
        actions = []
        posteriors = []
        at_look = []

        def note_look(*_: object) -> None:
            at_look.append(agent.belief.posterior[0] * agent.belief.sides.any())

        for name, seed in zip(self.objects, env_seeds, strict=True):
            steps = play_episode(
                agent, env, self.pushes, seed=seed, options={"object": name}, stop_when_done=False, on_reset=note_look
            )
            actions.append([step.action for step in steps])
            posteriors.append([step.posterior for step in steps])
        truth = self.track.truth(self.model, self.objects)
        return Episodes.from_steps(
            truth, np.array(actions), np.full_like(actions, NO_ROW), np.array(posteriors), np.array(at_look)
        )


class _AsInTraining(gym.Wrapper):
    """Gives the simulator the actions and effect columns of the replay env that an agent was made for."""

    def __init__(self, simulator: Any, training_env: ReplayEnv) -> None:
        super().__init__(simulator)
        other_actions = "A live study needs a log of the simulator's own actions, as `pushsense collect` makes."
        if training_env.action_names != simulator.action_names:
            raise InputError(other_actions)
        is_same_action = np.isclose(training_env.actions[:, None], simulator.actions).all(axis=2)
        if not is_same_action.any(axis=1).all():
            raise InputError(other_actions)
        self.action_space = training_env.action_space
        self.observation_space = training_env.observation_space
        self._simulator_actions = is_same_action.argmax(axis=1)
        self._effect_columns = [simulator.effect_names.index(name) for name in training_env.effect_names]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._translate(observation), info

    def step(self, action: int) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(self._simulator_actions[action])
        return self._translate(observation), reward, terminated, truncated, info

    def _translate(self, observation: dict[str, Any]) -> dict[str, Any]:
        return observation | {"effect": observation["effect"][self._effect_columns]}
