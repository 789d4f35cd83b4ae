"""Follows an arm along a path, and knows which rows a sound arm could be on."""

from typing import NamedTuple

from ...envs.cell.tables import Limits
from ...envs.common.arrays import Array
from .monitor import LAG, distances_to

FASTEST_PACE, SLOWEST_PACE = 1.5, 0.5  # of a path, as shares of the planned one
SPARE_TIME = 1.0  # s, beyond the slowest pace


class Moment(NamedTuple):
    """The clock before and after a call to the driver. The arm gets the benefit of the doubt, so that a delay of this
    computer's is never taken for the arm's."""

    earliest: float
    latest: float


class Progress:
    """An arm may trail its commands and pause a little, but not stall, crawl or leap."""

    def __init__(self, path: Array, period: float, limits: Limits, started: Moment) -> None:
        self._path, self._period, self._limits = path, period, limits
        self._deadline = started.latest + len(path) * period / SLOWEST_PACE + SPARE_TIME
        self._row, self._reached = 0, started

    def possible_rows(self, set_point: Array, measured: Moment) -> Array:
        """The rows (n, joints), of which the arm must be near one."""
        excused = LAG + self._limits.status_timeout
        overdue = max(measured.earliest - self._reached.latest - excused, 0)
        unstalled = min(self._row + int(overdue / self._period), len(self._path) - 1)
        keeping_up = self._commanded_row(set_point) - self._rows_in(LAG)
        first = max(unstalled, keeping_up)
        return self._path[first : max(first, self._last_row(measured)) + 1]

    def advance(self, joints: Array, measured: Moment) -> None:
        candidates = self._path[self._row : self._last_row(measured) + 1]
        if rows := int(distances_to(candidates, joints).argmin()):
            self._row, self._reached = self._row + rows, measured

    def has_arrived(self, joints: Array) -> bool:
        return bool(self._near(joints).all())

    def is_late(self, joints: Array, measured: Moment) -> bool:
        return measured.earliest > self._deadline and not self.has_arrived(joints)

    def _last_row(self, measured: Moment) -> int:
        return self._row + self._rows_in(measured.latest - self._reached.earliest + LAG)

    def _commanded_row(self, set_point: Array) -> int:
        """The earliest row that it could be. A driver that tells only its goal says nothing of how far it has come."""
        near = self._near(set_point)
        return self._row if near[-1] else self._row + int(near.argmax())

    def _near(self, joints: Array) -> Array:
        """For each row that remains, whether the joints are within the limit of following error."""
        return distances_to(self._path[self._row :], joints) <= self._limits.following_error

    def _rows_in(self, seconds: float) -> int:
        return int(FASTEST_PACE * seconds / self._period)
