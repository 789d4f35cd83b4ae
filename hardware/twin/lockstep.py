"""A twin inside this process. Time passes only while something waits, so it runs as fast as Drake can."""

from collections.abc import Callable
from typing import Protocol

from ...envs.robots.robot import PERIOD
from ..servo.report import Report, Servo


class Peer(Protocol):
    ticks: int

    def tick(self) -> None:
        """Runs one period of the arm's control loop."""


class Lockstep:
    """Both the `Clock` and the `ServoHost`: each tick of the peer is followed by one cycle of the servo."""

    def __init__(self, peer: Peer, make_servo: Callable[[Callable[[], float]], Servo]) -> None:
        """`make_servo` is given the clock's `now`."""
        self.peer, self._period = peer, PERIOD
        self._servo = make_servo(self.now)

    def now(self) -> float:
        return self.peer.ticks * self._period

    def sleep(self, seconds: float) -> None:
        for _ in range(round(seconds / self._period)):
            self.peer.tick()
            self._servo.cycle(0)

    def ask(self, method: str, *arguments: object) -> Report:
        getattr(self._servo, method)(*arguments)
        return self._servo.report()

    def close(self) -> None:
        self._servo.halt("closed")
        while self._servo.moving:
            self.sleep(self._period)
