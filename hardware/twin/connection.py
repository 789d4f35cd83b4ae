"""A line to a twin, by which objects are placed on its table."""

import json
import uuid
from typing import Any

from ...envs.common.errors import DeviceError
from ...envs.robots.devices import Clock
from ...envs.robots.robot import PERIOD
from ..iiwa_lcm.link import Link
from .messages import BOARD, NOTHING, PLACE

SETTLING_TIME = 0.4  # s after an object is set down
FIRST_ANSWER_TIMEOUT = 5.0  # s


class TwinConnection:
    def __init__(self, link: Link, clock: Clock, timeout: float) -> None:
        self._link, self.clock = link, clock
        self._timeout, self._usual_timeout = FIRST_ANSWER_TIMEOUT, timeout

    def place(self, name: str, x: float, y: float, yaw: float) -> None:
        self.next_state()  # a request is lost until the twin has been found
        request = {"object": name, "pose": [x, y, yaw], "request": uuid.uuid4().hex}
        self._link.publish(PLACE, json.dumps(request).encode())
        self.clock.sleep(SETTLING_TIME)
        state = self.next_state()
        stands = name in (BOARD, NOTHING) or state["pose"]
        if state["request"] != request["request"] or not stands:
            raise DeviceError(f"The twin did not place {name!r}. Was it started with the same objects?")

    def next_state(self) -> dict[str, Any]:
        """The first that the twin publishes after this call."""
        self._link.receive(0)
        deadline = self.clock.now() + self._timeout
        while not (messages := self._link.receive(0)):
            if self.clock.now() > deadline:
                raise DeviceError("The camera is frozen: the twin sends no pictures. `pushsense twin` starts one.")
            self.clock.sleep(PERIOD)
        self._timeout = self._usual_timeout
        _, payload = messages[-1]
        return json.loads(payload)
