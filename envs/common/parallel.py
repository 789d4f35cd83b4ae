"""Runs independent jobs here, on this machine's cores, or on a Dask cluster. Results do not depend on which."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from typing import Any, Self

from .errors import InputError, PushsenseError, WorkerDiedError
from .progress import progress_bar

# All three were chosen by hand.
SCHEDULER_TIMEOUT = 10  # s, for Dask's scheduler to answer
FIRST_WORKER_TIMEOUT = 60  # s, for it to have a worker
JOBS_AHEAD = 4  # submitted for each worker: enough to keep it busy, and few enough to bound memory


class Workers:
    """A context whose `map` yields results in the order of the jobs. `count` defaults to all cores.

    If a worker dies, only its job is run again. A job that keeps killing workers raises `WorkerDiedError`. With a
    `count` of 1 there are no workers, and jobs run in this process.
    """

    def __init__(self, count: int | None = None, cluster: str | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"workers must be at least 1, not {count}.")
        self._count = count
        self._cluster = cluster
        self._pool: Any = None

    def __enter__(self) -> Self:
        import loky  # here, to keep it out of `import pushsense.envs`

        from .processes import ProcessPool

        self._count = self._count or loky.cpu_count()
        if self._cluster is not None:
            self._pool = _connect(self._cluster)
            threads_of_worker = self._pool.nthreads()
            self._count = max(sum(threads_of_worker.values()), 1)
        elif self._count > 1:
            self._pool = ProcessPool(self._count)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.close()

    def warm_up(self, prepare: Callable[[], object]) -> None:
        """Starts this machine's workers on `prepare`, and returns at once."""
        if self._pool is not None and self._cluster is None:
            for _ in range(self._count or 0):
                self._pool.submit(operator.call, prepare)

    def map[Job, Result](self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yields `work(job)` for each job, in their order. Jobs are taken only a little ahead of their results."""
        if self._pool is None:
            yield from map(work, jobs)
            return
        submissions = (self._submit(work, job) for job in jobs)
        pending = deque(islice(submissions, JOBS_AHEAD * (self._count or 1)))
        while pending:
            pending.extend(islice(submissions, 1))  # one more, if any is left
            future = pending.popleft()
            yield future.result() if self._cluster is None else _result_from_cluster(future)

    def run[Result](self, jobs: Sequence[Callable[[], Result]], unit: str, progress: bool) -> list[Result]:
        """Calls each job, with a progress bar that counts them as `unit`."""
        results = self.map(operator.call, jobs)
        return list(progress_bar(results, total=len(jobs), unit=unit, wanted=progress and bool(jobs)))

    def _submit[Job, Result](self, work: Callable[[Job], Result], job: Job) -> Future:
        if self._cluster is None:
            return self._pool.submit(work, job)
        return self._pool.submit(work, job, pure=False)  # or Dask would run equal jobs only once


def _result_from_cluster(future: Future) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker as error:
        attempts = error.allowed_failures + 1
        raise WorkerDiedError(f"The same job ended its Dask worker {attempts} times. Their logs say why.") from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise PushsenseError('A cluster needs Dask: run `pip install ".[cluster]"` in the checkout.') from error
    try:
        client = Client(address, timeout=SCHEDULER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PushsenseError(f"No Dask scheduler answers at {address}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT)
    except TimeoutError as error:
        client.close()
        raise PushsenseError(f"The Dask scheduler at {address} has no workers.") from error
    return client
