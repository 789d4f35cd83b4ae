"""The wire format of Drake's `lcmt_iiwa_command` and `lcmt_iiwa_status`."""

import struct
from typing import NamedTuple

import numpy as np

from ...envs.common.arrays import Array

COMMAND, STATUS = "IIWA_COMMAND", "IIWA_STATUS"
UNSYNCHRONISED = -1  # the time in a driver's first statuses; in a command it sends the arm back to where it began

STATUS_ARRAYS = 7  # the fields of `Status` after its time

# Fingerprint, microseconds, the number of joints, and their values. A command ends with its number of torques.
_COMMAND = ">Qqi{}di"
_STATUS = ">Qqi{}d"
_COMMAND_FINGERPRINT = 0xDDC7C7738C815334
_STATUS_FINGERPRINT = 0xF16FB804284ABCA3


class Status(NamedTuple):
    utime: int
    measured: Array
    velocity: Array
    commanded: Array
    interpolated: Array  # NaN unless FRI is in a commanding state
    torque: Array
    commanded_torque: Array
    external_torque: Array


def encode_command(utime: int, joints: Array) -> bytes:
    return struct.pack(_COMMAND.format(len(joints)), _COMMAND_FINGERPRINT, utime, len(joints), *joints, 0)


def decode_status(payload: bytes, joint_count: int = 7) -> Status | None:
    """None for anything but the status of an arm with this many joints. Only the twin's can have six."""
    layout = _STATUS.format(STATUS_ARRAYS * joint_count)
    if len(payload) != struct.calcsize(layout):
        return None
    fingerprint, utime, count, *values = struct.unpack(layout, payload)
    if fingerprint != _STATUS_FINGERPRINT or count != joint_count:
        return None
    return Status(utime, *np.reshape(values, (STATUS_ARRAYS, joint_count)))
