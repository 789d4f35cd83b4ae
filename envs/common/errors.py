"""The errors that pushsense raises on purpose."""

from collections.abc import Collection, Iterable


class PushsenseError(Exception):
    """The base of every error that pushsense raises on purpose.

    Its message is meant for the user. The `pushsense` command prints it without a traceback.
    """


class InputError(PushsenseError, ValueError):
    """An argument or a file cannot be used. It is also a `ValueError`.

    The message names the cause: the line and column of a bad cell, or the valid names beside an unknown one.
    """


class UnsafeMotionError(PushsenseError):
    """A path breaks a limit of the joints, their speeds, the workspace or the table.

    It is raised before the arm is sent any of that path.
    """


class DeviceError(PushsenseError):
    """A real arm or camera cannot be used, has been stopped, or no longer agrees with its calibration."""


class WorkerDiedError(PushsenseError):
    """One job of `collect` or of a study killed every worker process that tried it, as when memory runs out.

    A single death is not an error: the job is run again, and tried four times in all.
    """


class NoReadingError(PushsenseError):
    """No push of a log that `collect` made gave a reading.

    The message counts the causes for each object. The file keeps its rows.
    """


class FailedPushWarning(UserWarning):
    """Some pushes of a log that `collect` made gave no reading.

    The message counts the causes for each object. Their rows are kept, with empty effects.
    """


def require_known(kind: str, names: Iterable[object], valid: Collection[str]) -> None:
    """Refuses the first name that is not valid, and lists those that are."""
    for name in names:
        if not isinstance(name, str) or name not in valid:
            raise InputError(f"Unknown {kind} {name!r}. Valid: {', '.join(valid) or 'none'}.")


def require_known_arguments(names: Collection[str], valid: Collection[str]) -> None:
    """For an env. TorchRL tries `frameskip` on every one, and goes on without it only after Python's own error."""
    if "frameskip" in names:
        raise TypeError("A step is one whole push, so there is an unexpected keyword argument 'frameskip'.")
    require_known("argument", names, valid)
