"""How a log is split, resampled and replayed."""

from collections.abc import Iterator
from numbers import Integral
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, PlainValidator, ValidationInfo

from ...envs import InputError, PushLog
from ...envs.common.arrays import Array
from ...envs.common.errors import require_known
from ...envs.common.settings import between, validated
from ...envs.common.validation import require_between
from ...envs.logs.csv_file import tidy_name
from ...envs.logs.menu import action_menu
from ...envs.logs.sampler import NO_ROW, RowSampler, look_sampler

MOST_STEPS = 2 * 10**7  # for one model and policy: bounds time
MOST_HELD = 8 * 10**7  # steps of one fold, times its objects or actions: bounds memory
FEWEST_READINGS = 2  # for each object and fold
FEWEST_TO_RESAMPLE = 3  # pushes for each stratum, on average; resamples of fewer would hardly vary
NO_ACTION = -1  # in place of an index into the menu, for a row that no study uses
SPLIT_ATTEMPTS = 100  # at a split that leaves every object a reading in every fold; chosen by hand


def _whole_number(value: Any, info: ValidationInfo) -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{info.field_name} must be a whole number, not {value!r}.")
    return int(value)


def _zero_or_enough_for_an_interval(value: Any) -> Any:
    if not value:
        return 0
    require_between("resamples, unless 0,", value, 3, 1000)
    return value


WHOLE = AfterValidator(_whole_number)


@validated
class Protocol:
    """How `benchmark` splits and replays a log.

    The defaults are those of "A sensorimotor learning framework for object categorization" (its section VI-C).

    Attributes:
        folds: Of the cross-validation, from 2 to 20.
        shuffles: Repeats of the cross-validation, up to 1,000.
        sequences: Episodes for each object and fold, up to 10,000.
        pushes: In an episode, up to 100.
        confidence: The probability that counts as reached.
        reuse: Whether test pushes are drawn with replacement.
        group: A column of the log. Rows with the same value in it stay on one side of the split.
        bins: Cuts each action column into this many bins. None does so only where actions hardly repeat.
        resamples: Bootstrap resamples of the pushes, for the intervals. They need no new fit:
            3 to 1,000, or 0 for no intervals.
        seed: Seeds every random choice.

    Raises:
        InputError: A value has the wrong type, or is outside its range.
    """

    folds: Annotated[int, between(2, 20), WHOLE] = 2
    shuffles: Annotated[int, between(1, 1000), WHOLE] = 10
    sequences: Annotated[int, between(1, 10_000), WHOLE] = 25
    pushes: Annotated[int, between(1, 100), WHOLE] = 12
    confidence: Annotated[float, between(0, 1)] = 0.8
    reuse: bool = True
    group: str | None = None
    bins: int | None = None
    resamples: Annotated[int, PlainValidator(_zero_or_enough_for_an_interval), WHOLE] = 200
    seed: Annotated[int, between(0, 2**63), WHOLE] = 0


class Fold(NamedTuple):
    """The rows of the log to train on and to test on, and a seed for the test."""

    train: Array
    test: Array
    seed: int


class Splitter:
    """Splits a log into stratified folds.

    A *unit* is what goes to a fold whole and is resampled whole: a push, or a group if the protocol has them.
    A *stratum* is a set of units that is spread evenly over the folds: one object's pushes with one action, with those
    that gave no reading apart, or one object's groups.

    Rows that are copies of earlier ones (`PushLog.is_copy`) are in no fold, and are never replayed.

    Attributes:
        rows: The rows of the log that are not copies.
        menu: (actions, action columns): the actions that a replay offers.
        action_of_row: (log's rows,): each push's index into the menu, and `NO_ACTION` for a copy.
    """

    def __init__(self, log: PushLog, protocol: Protocol) -> None:
        self.log = log
        self.protocol = protocol
        self.rows = np.flatnonzero(~log.is_copy)
        originals = log[self.rows]
        self.menu, actions = action_menu(originals, protocol.bins)
        self.action_of_row = np.full(len(log), NO_ACTION)
        self.action_of_row[self.rows] = actions
        if len(log.classes) < 2:
            raise InputError(f"A study needs at least two objects. The log has only {log.classes[0]!r}.")
        _require_within_limits(protocol, len(log.classes), len(self.menu))
        _require_enough_readings(originals, protocol.folds)
        if protocol.group is None:
            self._unit_of_original = np.arange(len(originals))
            object_and_result = originals.labels * 2 + ~originals.measured
            self._stratum_of_unit = object_and_result * len(self.menu) + actions
        else:
            groups = _group_column(originals, protocol.group)
            _, first_rows, self._unit_of_original = np.unique(groups, return_index=True, return_inverse=True)
            self._stratum_of_unit = originals.labels[first_rows]

    def folds(self, shuffle: int) -> list[Fold]:
        """A shuffle's folds. They are the same for every model and policy, which makes their scores paired."""
        rng = np.random.default_rng([self.protocol.seed, 0, shuffle])
        count, rows = self.protocol.folds, self.rows
        for _ in range(SPLIT_ATTEMPTS):
            fold_of_row = self._assign_folds(rng)[self._unit_of_original]
            readings = np.zeros((len(self.log.classes), count))
            np.add.at(readings, (self.log.labels[rows], fold_of_row), self.log.measured[rows])
            if readings.all():
                return [
                    Fold(train=rows[fold_of_row != k], test=rows[fold_of_row == k], seed=int(rng.integers(2**32)))
                    for k in range(count)
                ]
        name = self.log.classes[readings.min(axis=1).argmin()]
        raise InputError(f"{name!r} is in too few groups of {self.protocol.group!r} to appear in all {count} folds.")

    @property
    def unit_count(self) -> int:
        return len(self._stratum_of_unit)

    def multipliers(self) -> Iterator[Array]:
        """For each resample (log's rows + 1,): how much more each row weighs. The last, for `NO_ROW`, is 0.

        They have a variance of 1, are the same within a unit, and sum to 0 within a stratum.
        """
        strata = self._stratum_of_unit
        if self.protocol.group is None:  # whether a push gives a reading is luck too
            strata = self.log.labels[self.rows] * len(self.menu) + self.action_of_row[self.rows]
            if self.unit_count < FEWEST_TO_RESAMPLE * len(np.unique(strata)):
                strata = self.log.labels[self.rows]
        _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        rng = np.random.default_rng([self.protocol.seed, 1])
        for _ in range(self.protocol.resamples):
            draws = rng.standard_normal(self.unit_count)
            centred = draws - (np.bincount(strata, draws) / sizes)[strata]
            of_rows = np.zeros(len(self.log) + 1)
            of_rows[self.rows] = (centred * np.sqrt(sizes / np.maximum(sizes - 1, 1))[strata])[self._unit_of_original]
            yield of_rows

    def sample_rows(self, rows: Array, labels: Array, seed: int) -> Array:
        """Samples (episodes, actions, pushes) from `rows` for `replay`, for episodes on the objects `labels`."""
        rows = rows[~self.log.is_copy[rows]]
        sampler = RowSampler(rows, self.log.labels, self.action_of_row, (len(self.log.classes), len(self.menu)))
        return sampler.sample_episodes(labels, self.protocol.pushes, self.protocol.reuse, np.random.default_rng(seed))

    def sample_look_rows(self, rows: Array, labels: Array, seed: int) -> Array:
        """For each of those episodes, the one of `rows` that gives its first look; `NO_ROW` if its object has none."""
        return look_sampler(self.log, rows).draw(labels, 0, np.random.default_rng([seed, 1]).random(len(labels)))

    def looks_of(self, rows: Array) -> Array:
        """(n, 8), with NaN for `NO_ROW`."""
        return np.where((rows == NO_ROW)[:, None], np.nan, self.log.looks[rows])

    def _assign_folds(self, rng: np.random.Generator) -> Array:
        """Each unit's fold. The units are shuffled within their strata, and then go to the folds in turn."""
        units = len(self._stratum_of_unit)
        order = np.lexsort([rng.random(units), self._stratum_of_unit])
        first_fold = rng.integers(self.protocol.folds)
        fold_of_unit = np.empty(units, int)
        fold_of_unit[order] = (np.arange(units) + first_fold) % self.protocol.folds
        return fold_of_unit


def _require_within_limits(protocol: Protocol, objects: int, actions: int) -> None:
    steps_of_a_fold = objects * protocol.sequences * protocol.pushes
    steps = steps_of_a_fold * protocol.folds * protocol.shuffles
    if steps > MOST_STEPS:
        raise InputError(f"That is {steps:,} steps for each policy, over the limit of {MOST_STEPS:,}. Ask for fewer.")
    held = steps_of_a_fold * max(objects, actions)
    if held > MOST_HELD:
        most = MOST_HELD * protocol.sequences // held
        raise InputError(f"With this many objects, actions and pushes, the limit is {most} sequences.")


def _require_enough_readings(log: PushLog, folds: int) -> None:
    needed = FEWEST_READINGS * folds
    for name, count in zip(log.classes, np.bincount(log.labels, log.measured), strict=True):
        if count < needed:
            raise InputError(
                f"{name!r} has {count:.0f} pushes with a reading, and {folds} folds need "
                f"{needed}. Push it more, or leave it out of the log."
            )


def _group_column(log: PushLog, column: str) -> Array:
    """Each row's group, as text."""
    require_known("group column", [tidy_name(column)], log.extra)
    groups = log.extra[tidy_name(column)].astype(str)
    empty = (groups == "").sum()
    if empty:
        raise InputError(f"{empty} pushes have an empty {column!r}. Give every push its group.")
    return groups
