"""Wrappers for other libraries' ways."""

from typing import Any

import gymnasium as gym

from .sim.history import FILM_RATE


class RenameAction(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Calls the observation's `action` `last_action`. TorchRL keeps the next action under the same key."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        self.observation_space = gym.spaces.Dict(self.observation(env.observation_space))

    def observation(self, observation: Any) -> dict[str, Any]:
        return {"last_action" if key == "action" else key: value for key, value in observation.items()}


class FilmPushes(gym.wrappers.RecordVideo):
    """`RecordVideo` with every frame of each push, in real time, for `Push-v0` and `Probe-v0`.

    Gymnasium's own takes one frame for each step. The arguments are the same, but for `fps`.
    """

    def __init__(self, env: gym.Env, video_folder: str, **options: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, video_folder=video_folder, **options)
        super().__init__(env, video_folder, fps=FILM_RATE, **options)

    def _capture_frame(self) -> None:
        simulator: Any = self.unwrapped
        self.recorded_frames += [*simulator.film(), simulator.picture()]
