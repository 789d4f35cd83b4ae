"""The Gymnasium side of the push task, over any world."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import EzPickle

from ..common.arrays import Array
from ..common.errors import InputError, require_known, require_known_arguments
from ..common.names import as_name
from ..common.validation import as_vector
from ..probe.aim import FreeAim
from ..robots.camera import Pinhole
from ..robots.force import LEAST_ERROR
from ..robots.layout import HOME_SCATTER, inside
from .aim import Aim, PaperAim
from .feel import Feel
from .record import PushRecord
from .senses import FORCE_NAMES, LOOK_NAMES, Senses, as_senses
from .sequence import PushSequence
from .settings import PushSettings
from .spaces import EFFECT_NAMES, EFFECT_RANGE, Observation, observation_space
from .world import World

FACING_SCATTER = np.radians(3)
FARTHEST_DEPTH = 66  # m: the most that 16 bits of millimetres hold


def make_aim(name: str, push: PushSettings, continuous: bool, facing: bool, senses: Senses) -> Aim:
    """From an env's arguments."""
    require_known("aim", [name], ("paper", "free"))
    if name == "paper":
        return PaperAim(push, continuous)
    if facing:
        raise InputError("Free pushes follow the object from one push to the next, so they do not go with facing.")
    return FreeAim(feels="force" in as_senses(senses))


class PushTask(gym.Env[Observation, Any], EzPickle):
    """One step is one whole push. `PushEnv` describes the actions, observations and episodes.

    Attributes:
        objects: The names that `reset` accepts.
        actions: What each discrete action stands for (actions, action columns).
        action_names: The columns of an observation's `action`.
        effect_names: The columns of its `effect`.
        senses: Those that it has beyond the object's motion.
        look_names: The columns of `look` and `look_before`.
        force_names: The columns of `force`.
        force_error: In newtons: the least that its kind of sensor reports, with which a policy imagines pushes.
        settings: The push's settings, as logs and models record them.
        on_hardware: Whether it drives a cell, real or the twin, and not the simulator.
        last_push: The whole record of the last step, or None before the first.
    """

    effect_names = EFFECT_NAMES
    look_names = LOOK_NAMES
    force_names = FORCE_NAMES
    on_hardware = False

    def __init__(
        self, world: World, aim: Aim, push: PushSettings, facing: bool, images: bool, senses: Senses, force_sensor: str
    ) -> None:
        self.world = world
        self.senses = as_senses(senses)
        self.force_error = LEAST_ERROR[force_sensor]
        self.objects = tuple(world.objects)
        self.actions, self.action_names, self.action_space = aim.actions, aim.action_names, aim.action_space
        self.settings = push.recorded(facing)
        self.observation_space = space = observation_space(aim.actions, EFFECT_RANGE, self.senses, aim.more_spaces)
        if images:
            size = world.image_size
            space["rgb"] = gym.spaces.Box(0, 255, (*size, 3), np.uint8)
            space["depth"] = gym.spaces.Box(0, FARTHEST_DEPTH, size, np.float32)
        self.sequence = PushSequence(world, aim)
        self.last_push: PushRecord | None = None
        self._aim, self._facing, self._images = aim, facing, images
        self._object: str | None = None
        self._just_placed = self._displaced = False

    @property
    def calibration(self) -> Pinhole:
        """The camera's intrinsics in pixels, and its pose in the arm's base frame, as the robot knows them."""
        return self.world.camera.calibration

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Stands an object on the table, and looks at it.

        Args:
            seed: Gives the same episode in the simulator, whatever ran before.
            options: `object`, a name; and `pose`: x and y in metres and yaw in radians, in the arm's base frame.

        Raises:
            InputError: An option or a name is unknown, or the pose is outside the zone.
        """
        asked, pose = self._read_options(options or {})
        super().reset(seed=seed)
        self._object = self.last_push = None
        drawn = self.objects[self.np_random.integers(len(self.objects))] if self.objects else ""
        name = drawn if asked is None else asked
        with self._guarded():
            self.world.begin(name, self.np_random)
            self._aim.begin()
            if "force" in self.senses:
                [own_rng] = self.np_random.spawn(1)  # so that a seed gives the same motion with and without the sense
                self.sequence.feel = Feel(self.world.force_sensor(own_rng), self.world.clock)
            self._place(pose)
        self.world.begin_push()
        self._object, self._pushes = name, 0
        return self._report(PushRecord(np.zeros(len(self.action_names))), put_back=False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Makes one whole push. The reward is 0, and the episode never terminates by itself.

        Raises:
            InputError: The action is not in `action_space`. Nothing has moved.
        """
        self._require_reset("env.step()")
        parameters = self._aim.parameters_of(action)
        with self._guarded():
            self.last_push, put_back = self._push(parameters)
        self._pushes += 1
        observation, info = self._report(self.last_push, put_back)
        return observation, 0.0, False, False, info

    def can_push(self, action: Any) -> bool:
        """Whether the arm could make this push on the object as it was last seen. It moves nothing.

        It is true for an object that will be put back first, since nothing is known of where that will stand.
        """
        self._require_reset("env.can_push()")
        return self._displaced or self.sequence.can_push(self._aim.parameters_of(action))

    @property
    def zone(self) -> Array:
        """(2, 2): the range of x and of y, in metres, in which the object should stay."""
        return np.array(self.world.layout.zone)

    def close(self) -> None:
        """Releases the simulator or the devices. It is safe to repeat."""
        self._object = None
        self.world.close()

    def _keep_arguments(self, unknown: Mapping[str, object], **arguments: Any) -> None:
        """Refuses a constructor's unknown arguments, and keeps the rest for copies and pickles."""
        require_known_arguments(unknown, arguments)
        EzPickle.__init__(self, **arguments)
        self.render_mode = arguments["render_mode"]
        if self.render_mode is not None:
            require_known("render mode", [self.render_mode], self.metadata["render_modes"])

    def _require_reset(self, doing: str) -> None:
        if self._object is None:
            raise gym.error.ResetNeeded(f"Call env.reset() before {doing}.")

    def _guarded(self) -> AbstractContextManager[None]:
        """Surrounds everything that can move the arm."""
        return nullcontext()

    def _read_options(self, options: Mapping[str, Any]) -> tuple[str | None, Array | None]:
        require_known("option", options, ("object", "pose"))
        name = as_name(options["object"]) if "object" in options else None
        if name is not None and self.objects:
            require_known("object", [name], self.objects)
        pose = as_vector("pose (x, y, yaw)", options["pose"], 3) if "pose" in options else None
        zone = self.world.layout.zone
        if pose is not None and not inside(pose, zone):
            raise InputError(f"The pose {options['pose']} is outside the zone: (x, y) in {zone}.")
        return name, pose

    def _push(self, parameters: Array) -> tuple[PushRecord, bool]:
        """The push, and whether the object had to be put back first."""
        put_back = self._displaced
        if put_back:
            self._place()
        push = self._try_push(parameters)
        # The arm has not moved, so nothing is repeated.
        if push.line is None and not self._just_placed and self._aim.needs_putting_back(push):
            put_back = True
            self._place()
            push = self._try_push(parameters)
        self._just_placed = False
        self._displaced = self._facing or (push.line is not None and self._aim.needs_putting_back(push))
        return push, put_back

    def _try_push(self, parameters: Array) -> PushRecord:
        self.world.begin_push()
        push = self.sequence.push(parameters, anywhere=self._just_placed)
        return replace(push, look=push.before.appearance) if "look" in self.senses and push.before else push

    def _place(self, pose: Array | None = None) -> None:
        if pose is None:
            x, y = self.world.layout.home + self.np_random.uniform(-HOME_SCATTER, HOME_SCATTER, 2)
            yaw = self.np_random.uniform(-1, 1) * (FACING_SCATTER if self._facing else np.pi)
            pose = np.array([x, y, yaw])
        self._aim.lose_track()
        self.world.place(*pose)
        self.sequence.look()
        self._just_placed, self._displaced = True, False

    def _look_now(self) -> Array | None:
        """None if the object is to be put back, as it may be lying on its side."""
        return self.sequence.last_look.appearance if "look" in self.senses and not self._displaced else None

    def _report(self, push: PushRecord, put_back: bool) -> tuple[Observation, dict[str, Any]]:
        observation = push.observation(self._pushes, len(self.effect_names))
        observation |= push.sensations(self.senses, self._look_now())
        observation |= self._aim.observation(push, self.sequence.last_look)
        if self._images:
            frame = self.sequence.last_look.frame
            observation |= {"rgb": frame.rgb(), "depth": frame.depth()}
        truth = self.world.true_motion(np.zeros(3) if push.line is None else push.line.direction)
        info = {"object": self._object, "failure": str(push.failure), "put_back": put_back}
        known = asdict(truth) | (asdict(self.world.true_properties()) if self._aim.is_free else {})
        return observation, info | {f"true_{name}": value for name, value in known.items()}
