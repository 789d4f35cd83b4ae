"""Runs the servo in a process of its own, where neither the interpreter lock nor a crash of the user's can stop it."""

import gc
import os
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from ...envs.cell.cell import Cell
from ...envs.common.errors import DeviceError
from .report import Report, Servo

START_TIMEOUT, ANSWER_TIMEOUT, BRAKING_TIMEOUT = 60.0, 2.0, 3.0  # s
LISTEN = 0.001  # s for a status, between looks at the pipe
PRIORITY = 10  # real-time, and below the 90 of `kuka_driver --realtime`


class ServoProcess:
    def __init__(self, open_servo: Callable[[Cell], Servo], cell: Cell) -> None:
        self._pipe, theirs = Pipe()
        # Not multiprocessing, which would run the user's script again. A new session keeps Ctrl-C from it.
        launch = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"]
        alone = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(launch, pass_fds=[theirs.fileno()], start_new_session=True, env=alone)
        theirs.close()
        self.close = weakref.finalize(self, _end, self._pipe, process)
        self._exchange((open_servo, cell), START_TIMEOUT)

    def ask(self, method: str, *arguments: Any) -> Report:
        return self._exchange((method, arguments), ANSWER_TIMEOUT)

    def _exchange(self, request: object, timeout: float) -> Report:
        try:
            self._pipe.send(request)
            if not self._pipe.poll(timeout):
                raise DeviceError(f"The arm's process gave no answer in {timeout} s.")
            answer = self._pipe.recv()
            if isinstance(answer, str):
                raise DeviceError(answer)
        except BaseException as error:
            self.close()  # an exchange that is cut short leaves the pipe out of step
            if isinstance(error, OSError | EOFError):
                raise DeviceError("The arm's process has ended. The arm stops by itself.") from error
            raise
        return answer


def _end(pipe: Connection, process: subprocess.Popen) -> None:
    process.terminate()
    pipe.close()
    try:
        process.wait(BRAKING_TIMEOUT)
    except subprocess.TimeoutExpired:
        process.kill()


def serve(descriptor: int) -> None:
    """The servo's process. It brakes and ends when the pipe closes, or on a signal."""
    pipe = Connection(descriptor)
    ended: list[bool] = []
    ending_signals = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    for number in ending_signals:
        signal.signal(number, lambda *_: ended.append(True))
    try:
        open_servo, cell = pipe.recv()
        servo = open_servo(cell)
    except DeviceError as error:
        pipe.send(str(error))
        return
    with suppress(OSError, AttributeError):  # it takes a privilege, and Linux
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    gc.freeze()
    try:
        pipe.send(servo.report())
        while not ended:
            servo.cycle(LISTEN)
            if pipe.poll():
                method, arguments = pipe.recv()
                getattr(servo, method)(*arguments)
                pipe.send(servo.report())
    except (EOFError, OSError):
        pass
    finally:
        for number in ending_signals:  # one would interrupt the wait, and cut the ramp
            signal.signal(number, signal.SIG_IGN)
        servo.halt("closed")
        while servo.moving:
            servo.cycle(LISTEN)
        servo.close()
