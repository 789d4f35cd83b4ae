"""The push task and its logs. Importing this package registers the Gymnasium ids."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym

from .errors import InputError, PushsenseError
from .logs.collect import collect
from .logs.push_log import PushLog
from .task.spaces import EPISODE_PUSHES

if TYPE_CHECKING:
    from .sim.env import PushEnv

__all__ = ["InputError", "PushEnv", "PushLog", "PushsenseError", "collect"]

gym.register("pushsense/Push-v0", "pushsense.envs.sim.env:PushEnv", max_episode_steps=EPISODE_PUSHES)
gym.register(
    "pushsense/Replay-v0",
    "pushsense.envs.logs.replay:ReplayEnv",
    vector_entry_point="pushsense.envs.logs.replay:ReplayVectorEnv",
    max_episode_steps=EPISODE_PUSHES,
)


def __getattr__(name: str) -> Any:
    if name == "PushEnv":  # loaded on demand, so that everything else works without PyBullet
        from .sim.env import PushEnv

        return PushEnv
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
