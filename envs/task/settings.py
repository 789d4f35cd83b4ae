"""What a push is, physically."""

from collections.abc import Mapping
from typing import Annotated, Any

from ..common.errors import InputError
from ..common.settings import between, validated

COLUMNS = {
    "length": "length_m",
    "slow_speed": "slow_m_s",
    "fast_speed": "fast_m_s",
    "height": "height",
    "tip_radius": "tip_radius_m",
}
"""The name under which logs and models record each setting that changes effects."""

TIP_RADIUS = 0.01  # m, by default
TipRadius = Annotated[float, between(0.003, 0.02, "m")]
FingerLength = Annotated[float, between(0.1, 0.3, "m")]


@validated
class PushSettings:
    """The keys of an env's `push` argument."""

    length: Annotated[float, between(0.01, 0.15, "m")] = 0.05  # after the object starts to move
    slow_speed: Annotated[float, between(0.01, 0.25, "m/s")] = 0.08  # speed 1 of an action
    fast_speed: Annotated[float, between(0.01, 0.25, "m/s")] = 0.2  # speed 2
    height: Annotated[float, between(0.05, 0.95)] = 1 / 3  # as a share of the object's
    tip_radius: TipRadius = TIP_RADIUS
    finger_length: FingerLength = 0.22  # from the flange to the tip's centre

    def __post_init__(self) -> None:
        if self.slow_speed >= self.fast_speed:
            raise InputError(f"slow_speed ({self.slow_speed}) must be less than fast_speed ({self.fast_speed}).")

    def metres_per_second(self, speed: float) -> float:
        return self.slow_speed + (speed - 1) * (self.fast_speed - self.slow_speed)

    def recorded(self, facing: bool = False) -> dict[str, float]:
        """The settings that change effects, as logs and models name them."""
        settings = {column: round(getattr(self, name), 4) for name, column in COLUMNS.items()}
        return settings | {"facing": 1.0} if facing else settings


def env_options(settings: Mapping[str, float]) -> dict[str, Any]:
    """The arguments that make an env push as a log or a model records."""
    push = {name: settings[column] for name, column in COLUMNS.items() if column in settings}
    return {"push": push, "facing": bool(settings.get("facing"))}
