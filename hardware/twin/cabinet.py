"""What holds the twin's arm to its commands, and reports on it, in the messages of drake-iiwa-driver."""

from typing import Any

import numpy as np
from drake import lcmt_iiwa_command, lcmt_iiwa_status
from pydrake import manipulation
from pydrake.systems.controllers import InverseDynamicsController

from ...envs.common.arrays import Array
from ...envs.robots.robot import PERIOD
from ..iiwa_lcm.messages import COMMAND, STATUS

GAIN = 2500.0  # of the position loop, per second squared
UNUSED = ("position_commanded", "position_ipo", "torque_measured", "torque_commanded")


class IiwaCabinet:
    """Drake's own, which serves seven joints. It runs inside the diagram."""

    def __init__(self, builder: Any, lcm: Any, plant: Any, arm: Any, controlled: Any) -> None:
        # No `LcmInterfaceSystem`: it would run our handlers inside `AdvanceTo`, without the GIL, and crash Python.
        # The twin delivers all messages itself.
        driver = manipulation.IiwaDriver(control_mode="position_only", desired_kp_gains=[GAIN] * 7)
        manipulation.BuildIiwaControl(builder, lcm, plant, arm, driver, controlled)

    def exchange(self, root: Any) -> None:
        """The diagram does that."""


class SixAxisCabinet:
    """The same control law."""

    def __init__(self, builder: Any, lcm: Any, plant: Any, arm: Any, controlled: Any) -> None:
        self._lcm, self._plant, self._arm = lcm, plant, arm
        gains = np.full(6, GAIN)
        self._control = builder.AddSystem(
            InverseDynamicsController(controlled, gains, 0 * gains, 2 * gains**0.5, False)
        )
        self._controlled = controlled  # which the controller only borrows
        builder.Connect(plant.get_state_output_port(arm), self._control.get_input_port_estimated_state())
        builder.Connect(self._control.get_output_port_control(), plant.get_actuation_input_port(arm))
        self._target: Array | None = None
        self._commands: list[Any] = []
        commands = self._commands  # a handler that held self would keep it alive
        lcm.Subscribe(COMMAND, lambda payload: commands.append(lcmt_iiwa_command.decode(payload).joint_position))

    def exchange(self, root: Any) -> None:
        """Publishes a status, and takes the newest command for the next step."""
        context = self._plant.GetMyContextFromRoot(root)
        joints = self._plant.GetPositions(context, self._arm)
        status = lcmt_iiwa_status()
        status.utime, status.num_joints = round(1e6 * root.get_time()), len(joints)
        status.joint_position_measured = joints
        status.joint_velocity_estimated = self._plant.GetVelocities(context, self._arm)
        status.joint_torque_external = self._plant.get_generalized_contact_forces_output_port(self._arm).Eval(context)
        for name in UNUSED:
            setattr(status, f"joint_{name}", np.zeros(len(joints)))
        self._lcm.Publish(STATUS, status.encode())

        before = joints if self._target is None else self._target
        self._target = np.array(self._commands[-1]) if self._commands else before
        self._commands.clear()
        desired = np.append(self._target, (self._target - before) / PERIOD)
        self._control.get_input_port_desired_state().FixValue(self._control.GetMyContextFromRoot(root), desired)
