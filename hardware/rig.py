"""Opens a cell's devices, each on first use, and closes them for good when anything goes wrong."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ..envs.cell.cell import Cell
from ..envs.common.errors import DeviceError, InputError, UnsafeMotionError
from ..envs.robots.devices import Arm, Camera, Clock
from ..envs.robots.finger import Finger
from ..envs.robots.force import Channels, ForceSensor
from .cameras.lens import DepthScaled, undistorted
from .force import PolledSensor, WristSensor
from .lab import LabDriver
from .safety.arm import SafeArm, WatchingClock, require_motion
from .safety.parking import way_to_park
from .twin.driver import LcmTwinDriver, TwinDriver


def _driver_of(cell: Cell) -> type[LabDriver]:
    """Nothing else in the package knows whether a cell is real."""
    if not cell.is_twin:
        return LabDriver
    return LcmTwinDriver if cell.arm.driver == "lcm" else TwinDriver


class Rig:
    """`arm`, `camera` and `force_sensor` may be functions that make a lab's own drivers from the cell."""

    def __init__(
        self,
        cell: Cell,
        enable_motion: bool = False,
        arm: Callable[[Cell], Arm] | None = None,
        camera: Callable[[Cell], Camera] | None = None,
        catalogue: str | Path | None = None,
        force_sensor: str | Callable[[Cell], WristSensor] | None = None,
    ) -> None:
        if not isinstance(enable_motion, bool):
            raise InputError(f"enable_motion must be True or False, not {enable_motion!r}.")
        self.cell, self.layout = cell, cell.layout
        self.driver = _driver_of(cell)(cell, catalogue)
        kinds = ("joints",) if arm and cell.arm.driver == "ros2" else cell.force_sensors
        if force_sensor is not None and not callable(force_sensor) and force_sensor not in kinds:
            valid = ", or ".join([*kinds, "a function that makes your own wrist sensor"])
            raise InputError(f"This cell has no force sensor {force_sensor!r}. Valid: {valid}.")
        self.force_sensor_kind = "wrist" if callable(force_sensor) else force_sensor or (*kinds, "joints")[0]
        self._own_sensor = force_sensor if callable(force_sensor) else None
        self._polled: PolledSensor | None = None
        self.fault = ""
        self._enabled, self._own_arm, self._own_camera = enable_motion, arm, camera
        self._arm: SafeArm | None = None
        self._camera: Camera | None = None

    @property
    def arm(self) -> SafeArm:
        """No driver is ever reached but through this."""
        self._require_sound()
        if self._arm is None:
            cell = self.cell
            driver = self._own_arm(cell) if self._own_arm else self.driver.open_arm()
            self._arm = SafeArm(driver, cell.robot, cell.limits, self.driver.clock, self._enabled)
        return self._arm

    @property
    def camera(self) -> Camera:
        if self._camera is None:
            settings = self.cell.camera
            if self._own_camera:
                camera = undistorted(self._own_camera(self.cell), settings.distortion)
            else:
                camera = self.driver.open_camera()
            self._camera = DepthScaled(camera, settings.depth_scale)
        return self._camera

    @property
    def feels_force(self) -> bool:
        """Whether `force_sensor` will give one. It may open the arm's driver, and moves nothing."""
        if self._own_sensor:
            return True
        return self.arm.feels_torques if self._own_arm else bool(self.cell.force_sensors)

    def force_sensor(self, rng: np.random.Generator) -> ForceSensor:
        if not self.feels_force:
            raise InputError(
                "The sense of force needs a wrench topic, an arm driver with external_torques(), or force_sensor=. "
                "`--blind` does without."
            )
        if self._polled is None:
            cell, arm = self.cell, self.arm
            wrist = self._own_sensor(cell) if self._own_sensor else self.driver.wrist_sensor
            channels = Channels("joints" if wrist is None else "wrist", cell.robot, cell.tool.as_measured)
            self._polled = PolledSensor(channels, self.driver.clock.now, len(cell.robot.joint_names), wrist)
            arm.on_measure = self._polled.sample
        if self._own_sensor:
            return self._polled
        return self.driver.open_force_sensor(self.force_sensor_kind, self._polled, rng)

    @property
    def clock(self) -> Clock:
        return self.driver.clock if self._arm is None else WatchingClock(self.driver.clock, self._arm)

    @property
    def finger(self) -> Finger:
        return Finger(self.arm, self.cell.robot, self.cell.tool.as_measured, self.layout)

    @property
    def connected(self) -> bool:
        return self._arm is not None or self._camera is not None

    def require_motion(self) -> None:
        require_motion(self._enabled)

    def park(self) -> None:
        path = way_to_park(self.finger, exactly=self._enabled)
        if path is not None:
            self.finger.follow(path)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Any exception inside, Ctrl-C too, brakes the arm and latches a fault."""
        self._require_sound()
        try:
            yield
        except BaseException as error:
            self.fault = str(error) if isinstance(error, DeviceError | UnsafeMotionError) else f"{error!r}."
            self.close()
            raise

    def close(self) -> None:
        """The arm first, since it may be moving. Each device is closed even if another fails to."""
        with ExitStack() as in_reverse:
            for device in (self.driver, self._polled, self._camera, self._arm):
                if device is not None:
                    in_reverse.callback(device.close)
            self._arm = self._camera = self._polled = None

    def _require_sound(self) -> None:
        if self.fault:
            raise DeviceError(f"A fault is latched: {self.fault} Clear its cause, then make the env anew.")
