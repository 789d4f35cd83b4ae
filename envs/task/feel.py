"""The sense of force in one episode: calibrates the sensor in the air, finds a touch, and measures a push."""

from typing import Any, NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.compiled import compiled
from ..mechanics.pushing import USUAL_FRICTION
from ..robots.devices import Clock
from ..robots.finger import Finger
from ..robots.force import ForceSensor, Readings
from . import strain
from .plan import PushLine
from .record import Failure, Force, PushFailedError

LONGEST_LAG = 0.08  # s from a set point to the force that it causes
STEADY_TIME = 0.1  # s over which noise is averaged, to see what error remains
ZERO_FROM, ZERO_TO = 0.005, 0.001  # m before the touch, between which the sensor is zeroed
FEWEST_FOR_A_ZERO = 5  # samples
TOUCH_ERRORS = 6.0  # a touch is this many times the sensor's error
FELT_TRAVEL = 0.005  # m for which a force must last, by when optical flow would have seen any motion
MOST_RISE = 1.5  # from the first half of that to the second; a thing that only bends gives 3

PRESSING_TIME = 0.02  # s over which the force is averaged, as the arm's own monitor does
SETTLED_TIME = 0.0125  # s beside each change of acceleration that are left out, since filters blur them
CRUISE_TIME = 0.08  # s beside each ramp that it is compared with; the force drifts as the object turns
FEWEST_FOR_A_STEP = 3  # samples on each side
TELLING_MASS = 2.5  # kg for each newton of error, from which the tool shows the sensor's lag


class ToolCalibration(NamedTuple):
    mass: float  # kg beyond the sensor
    lag: float  # s
    error: float  # N: the standard deviation of a mean force


class Feel:
    """Takes part in each push of an episode, in the order of its methods.

    Attributes:
        calibration: None until the episode's first push.
    """

    def __init__(self, sensor: ForceSensor, clock: Clock) -> None:
        self._sensor, self._clock = sensor, clock
        self.calibration: ToolCalibration | None = None
        self._calibrations: list[tuple[float, float, float]] = []

    def push_air(self, finger: Finger, path: Array, refine: bool) -> None:
        """Follows a path that touches nothing. The first time, that shows the tool's inertia and the sensor's error.

        With `refine`, later times add to what is known of the tool's mass.
        """
        self._sensor.clear()
        started = self._clock.now()
        finger.follow(path)
        if self.calibration is not None and not refine:
            return
        times, joints, values = self._sensor.read()
        # From rest to rest, inertia averages to nothing.
        forces = self._sensor.channels.forces(values - values.mean(axis=0), joints)
        lags = np.arange(0, LONGEST_LAG, finger.robot.period)
        accelerations = _accelerations(finger, path, times - started - lags[:, None])
        products = -np.einsum("lni,ni->l", accelerations, forces)
        masses = products / np.einsum("lni,lni->l", accelerations, accelerations).clip(min=1e-9)
        best = (masses * products).argmax()  # the lag that explains most
        mass = max(masses[best], 0.0)
        error = _steady_error(times, forces + mass * accelerations[best])
        self._calibrations.append((mass, lags[best], max(error, self._sensor.channels.least_error)))
        self.calibration = ToolCalibration(*np.mean(self._calibrations, axis=0))

    def begin_approach(self) -> None:
        self._sensor.clear()
        self._samples: list[Readings] = []
        self._strain = 0.0

    def touch(self, finger: Finger, line: PushLine) -> float | None:
        """How far along the line the tip met something that has since been sliding before it; None if it has not."""
        assert self.calibration, "`push_air` comes first"
        readings = self._readings()
        distances = (finger.tips(readings.joints) - line.start) @ line.direction
        pushing = self._on_object(readings, readings.times <= readings.times[0] + STEADY_TIME) @ line.direction
        is_free = _running_mean(pushing, FEWEST_FOR_A_ZERO) < TOUCH_ERRORS * self.calibration.error
        touch = distances[np.flatnonzero(is_free).max(initial=0)]
        beyond = distances - touch
        first_half = pushing[(beyond > 0) & (beyond <= FELT_TRAVEL / 2)]
        if beyond[-1] < FELT_TRAVEL or not len(first_half):
            return None
        rises = pushing[beyond > FELT_TRAVEL / 2].mean() > MOST_RISE * first_half.mean()
        return None if rises else float(touch)

    def bearable_acceleration(self, finger: Finger, torque_limits: Array) -> float:
        """The most, in m/s², with which a push stays inside the arm's limits, going by the approach so far.

        Raises:
            PushFailedError: The object is too heavy for any.
        """
        readings = self._readings()
        if len(readings.times):
            is_recent = readings.times > readings.times[-1] - STEADY_TIME
            forces = self._on_object(readings, readings.times <= readings.times[0] + STEADY_TIME, is_recent)
            is_pressing = readings.times[is_recent] > readings.times[-1] - PRESSING_TIME
            # The median outlasts the arm's stop, and passes over the spike of the first tap.
            recent = np.array([forces[is_pressing].mean(axis=0), _medians(forces)])
            torques = recent @ finger.robot.tip_jacobians(readings.joints[-1:], finger.tool.length)[0]
            self._strain = max(self._strain, (abs(torques) / torque_limits).max())
        acceleration = float(strain.bearable_acceleration(self._strain))
        if acceleration < strain.LEAST_ACCELERATION:
            raise PushFailedError(Failure.TOO_HEAVY)
        return acceleration

    def push(self, finger: Finger, path: Array, line: PushLine, touch: float) -> Force:
        """Follows the path of the push itself, for a tip that first touched `touch` metres along the line."""
        assert self.calibration, "`push_air` comes first"
        started = self._clock.now()
        finger.follow(path)
        readings = self._readings()
        times = readings.times - started
        beyond = (finger.tips(readings.joints) - line.start) @ line.direction - touch
        is_zero = (beyond > -ZERO_FROM) & (beyond < -ZERO_TO)
        if is_zero.sum() < FEWEST_FOR_A_ZERO:  # the tip came down against the object
            is_zero[:FEWEST_FOR_A_ZERO] = True

        mass, lag, error = self.calibration
        forces = self._on_object(readings, is_zero) - mass * _accelerations(finger, path, times - lag)
        forward = line.direction
        trace = forces @ np.array([forward, (forward[1], -forward[0], 0)]).T
        ticks = finger.robot.period * np.arange(len(path))  # evenly spaced, as a real sensor's samples need not be
        forward_n, right_n, down_n = (np.interp(ticks, times, part).mean() for part in (*trace.T, -forces[:, 2]))

        inertial = trace[:, 0] + USUAL_FRICTION * forces[:, 2]  # pressing the object down adds friction, and hides mass
        lags = [lag] if mass > TELLING_MASS * error else np.arange(0, LONGEST_LAG, finger.robot.period)
        first, last, acceleration = _ramp_steps(finger.tips(path) @ forward, ticks, times, inertial, lags)
        phases = np.array([first, last, down_n, acceleration])
        return Force(np.array([forward_n, right_n, error]), times, beyond, trace, phases)

    def _readings(self) -> Readings:
        """All since the approach began."""
        self._samples.append(self._sensor.read())
        return Readings(*map(np.concatenate, zip(*self._samples, strict=True)))

    def _on_object(self, readings: Readings, is_zero: Array, rows: Array | slice = slice(None)) -> Array:
        """What the finger exerts (n, 3). The zero is taken in the sensor's own channels, which turn with the arm."""
        zero = _medians(readings.values[is_zero])
        return self._sensor.channels.forces(zero - readings.values[rows], readings.joints[rows])


def _accelerations(finger: Finger, path: Array, times: Array) -> Array:
    """The fingertip's (..., 3) at these times (...) after a path starts, and zeros outside it."""
    period = finger.robot.period
    tips = finger.tips(path)
    at_rest = np.vstack([tips[0], tips[0], tips, tips[-1], tips[-1]])
    by_row = np.diff(at_rest, n=2, axis=0) / period**2
    return by_row.take(np.rint(times / period).astype(int) + 1, axis=0, mode="clip")


def _ramp_steps(places: Array, ticks: Array, times: Array, forces: Array, lags: Any) -> tuple[float, float, float]:
    """How the force falls as the tip stops speeding up, how it falls as that starts to brake, and the acceleration.

    `places` are along the push at `ticks`. Of the lags, it takes the one with the largest steps. A push that is too
    brief to show them gives zeros.
    """
    period = ticks[1]
    accelerations = np.diff(places, n=2, prepend=places[0]) / period**2
    ramp_time = period * np.count_nonzero(accelerations > accelerations.max() / 2)
    braking_from = ticks[-1] - ramp_time
    on_ramp = np.arange(SETTLED_TIME, ramp_time - 2 * SETTLED_TIME, period)
    cruising = np.arange(SETTLED_TIME, min(CRUISE_TIME, (braking_from - ramp_time) / 2), period)
    if min(len(on_ramp), len(cruising)) < FEWEST_FOR_A_STEP:
        return 0.0, 0.0, 0.0

    def mean_force(moments: Array) -> Array:
        return np.interp(moments + np.reshape(lags, (-1, 1)), times, forces).mean(axis=1)

    first = mean_force(ramp_time - on_ramp) - mean_force(ramp_time + cruising)
    last = mean_force(braking_from - cruising) - mean_force(braking_from + on_ramp)
    best = (first + last).argmax()
    return first[best], last[best], accelerations.max()


def _steady_error(times: Array, forces: Array) -> float:
    """The deviation that is left along the table, once forces (n, 3) that should be zero are averaged."""
    blocks = np.array_split(forces[:, :2], max(round((times[-1] - times[0]) / STEADY_TIME), 1))
    return float(np.sqrt(np.mean([block.sum(axis=0) ** 2 / len(block) ** 2 for block in blocks if len(block)])))


@compiled()
def _medians(values: Array) -> Array:
    """Of each column. On so few rows, NumPy's own costs as much as the rest of a check of the force."""
    return np.array([np.median(column) for column in values.T])


def _running_mean(values: Array, count: int) -> Array:
    padded = np.pad(values, count // 2, mode="edge")
    return np.convolve(padded, np.ones(count) / count, mode="valid")
