"""`pushsense/PushHardware-v0`."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..envs.cell.cell import Cell
from ..envs.common.errors import DeviceError, InputError, require_known
from ..envs.common.names import Names, as_names
from ..envs.robots.devices import Arm, Camera
from ..envs.task.env import PushTask, make_aim
from ..envs.task.senses import Senses
from ..envs.task.spaces import Observation
from .force import WristSensor
from .rig import Rig
from .world import Placer, RealWorld


class HardwareEnv(PushTask):
    """The push task on a real cell, or on its twin. Making it opens no device.

    Actions, observations and `info` are those of `PushEnv`, with NaN for each `true_` value. `reset` parks the arm
    and has the object placed. Any exception in `reset` or `step` brakes the arm and is latched: clear its cause, and
    make a new env. None of this replaces an emergency stop.

    Args:
        cell: The cell file, which `calibrate` must have completed.
        enable_motion: Without it, the arm is never sent a command.
        objects: Names, or a catalogue file. Without them, `reset` takes any name or none.
        facing: As for `PushEnv`.
        continuous: As for `PushEnv`.
        images: As for `PushEnv`.
        push: As for `PushEnv`.
        place: `place(name, x, y, yaw)` stands the object on the table, in metres and radians in the arm's base frame.
            By default a person is asked at the terminal.
        arm: A function that makes a lab's own `Arm` from the `Cell`. It is held to the cell's limits.
        camera: A function that makes a lab's own `Camera` from the `Cell`.
        render_mode: `rgb_array` gives the camera's last frame.
        senses: As for `PushEnv`.
        force_sensor: By default the cell's own: `joints` over LCM, and `wrist` for a wrench topic. Or a function that
            makes a lab's own `WristSensor` from the `Cell`. The twin over LCM has both kinds.
        aim: As for `PushEnv`.

    Raises:
        InputError: An argument or the cell file is wrong, or the cell is not calibrated.
        UnsafeMotionError: From `reset` or `step`: motion is not enabled, or the arm cannot park by itself.
        DeviceError: From `reset` or `step`: a device failed, or the calibration no longer holds.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1, "moves_an_arm": True}  # noqa: RUF012
    on_hardware = True

    def __init__(
        self,
        cell: str | Path | None = None,
        enable_motion: bool = False,
        objects: Path | Names | None = None,
        facing: bool = False,
        continuous: bool = False,
        images: bool = False,
        push: Mapping[str, float] | None = None,
        place: Placer | None = None,
        arm: Callable[[Cell], Arm] | None = None,
        camera: Callable[[Cell], Camera] | None = None,
        render_mode: str | None = None,
        senses: Senses = (),
        force_sensor: str | Callable[[Cell], WristSensor] | None = None,
        aim: str = "paper",
        **unknown: object,
    ) -> None:
        self._keep_arguments(
            unknown,
            cell=cell,
            enable_motion=enable_motion,
            objects=objects,
            facing=facing,
            continuous=continuous,
            images=images,
            push=push,
            place=place,
            arm=arm,
            camera=camera,
            render_mode=render_mode,
            senses=senses,
            force_sensor=force_sensor,
            aim=aim,
        )
        if cell is None:
            raise InputError('The hardware env needs a cell file: cell="cell.toml".')
        catalogue = objects if isinstance(objects, str | Path) else None
        self.rig = Rig(Cell.read(cell), enable_motion, arm, camera, catalogue, force_sensor)
        offered = self.rig.driver.objects
        names = offered if catalogue or objects is None else as_names(objects)  # type: ignore[arg-type]
        if offered:
            require_known("object", names, offered)
        settings = self.rig.cell.push_settings(push)
        world, aiming = RealWorld(self.rig, names, place), make_aim(aim, settings, continuous, facing, senses)
        super().__init__(world, aiming, settings, facing, images, senses, self.rig.force_sensor_kind)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.rig.require_motion()
        return super().step(action)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._require_reset("env.render()")
        return self.sequence.last_look.frame.rgb()

    def _guarded(self) -> AbstractContextManager[None]:
        return self.rig.guarded()

    def __getstate__(self) -> dict[str, Any]:
        if self.rig.connected:
            raise DeviceError("An env that is connected to an arm cannot be copied or pickled.")
        return super().__getstate__()
