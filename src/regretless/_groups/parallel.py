"""Independent tasks on local cores or a Dask cluster, where one failure spoils no other task."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, TypeVar

from regretless._errors import InputError
from regretless._signals import tidy_exit
from regretless._validation import count

Task = TypeVar("Task")
Result = TypeVar("Result")
_Pool = tuple[Executor, int]

_BUNDLE = 0.25  # seconds of work that travel together
_WORTH_A_PROCESS = 3.0  # seconds of work; it takes about one to start
_CONNECTING = 10  # seconds


@dataclass(frozen=True)
class Failure:
    """In place of a task's result."""

    cause: str


def attempt(work: Callable[[Task], Result], task: Task) -> Result | Failure:
    try:
        return work(task)
    except InputError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("it does not fit in memory")


@dataclass(frozen=True)
class Workers:
    """Where tasks run: in ``local`` processes, on a Dask ``scheduler``, or as seems best."""

    local: int | None = None
    scheduler: str | None = None

    @classmethod
    def checked(cls, workers: int | None, scheduler: str | None) -> Workers:
        workers = None if workers is None else count(workers, "workers")
        if workers is not None and scheduler is not None:
            raise InputError("give workers or scheduler, not both")
        if not isinstance(scheduler, str | None):
            raise TypeError(f"scheduler must be text, not {scheduler!r}")
        return cls(workers, scheduler)

    def run(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        seconds: Sequence[float],
        *,
        compile_first: Callable[[], object],
        here: Callable[[Task], Result] | None = None,
        returned: Callable[[Task], object] | None = None,
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Yield each task's index and result, in any order. ``seconds`` are rough costs.

        ``compile_first`` is called before local processes start, so that they find the kernels in
        the cache. For progress, ``here`` takes the place of ``work`` if no other process is used,
        and else ``returned`` is told of each task as it comes back.
        """
        where = self.scheduler or local_workers(seconds, self.local)
        if where == 1:
            yield from enumerate(attempt(here or work, task) for task in tasks)
            return
        if self.scheduler is None:
            compile_first()
        for k, result in spread(work, tasks, seconds, where):
            if returned is not None:
                returned(tasks[k])
            yield k, result


def local_workers(seconds: Sequence[float], wanted: int | None) -> int:
    """How many processes to use for tasks of about these lengths. 1 means this one."""
    if multiprocessing.current_process().daemon:  # a pool's worker may start no process
        return 1
    if wanted is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        shareable = sum(seconds) - max(seconds)
        wanted = min(cores or 1, 1 + int(shareable / _WORTH_A_PROCESS))
    return min(wanted, len(seconds))


def spread(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    seconds: Sequence[float],
    where: int | str,
) -> Iterator[tuple[int, Result | Failure]]:
    """Yield each task's index and result, in any order.

    ``where`` is a number of local processes or a Dask scheduler's address. If a worker dies, its
    tasks are tried again one at a time, so that only a task that kills its worker is lost.
    """
    connect: Callable[[], AbstractContextManager[_Pool]]
    connect = partial(_cluster, where) if isinstance(where, str) else partial(_processes, where)
    fresh, suspects = _bundles(seconds), deque[int]()
    while fresh or suspects:
        with connect() as (pool, width):
            running: dict[Future[list[Result | Failure]], list[int]] = {}
            alone, broken = not fresh, False
            while running or (not broken and (suspects if alone else fresh)):
                queue_open = not broken and (suspects if alone else fresh)
                if queue_open and len(running) < (1 if alone else 2 * width):
                    bundle = [suspects.popleft()] if alone else fresh.popleft()
                    running[_submit(pool, work, [tasks[k] for k in bundle])] = bundle
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    bundle = running.pop(future)
                    if not future.cancelled() and future.exception() is None:
                        yield from zip(bundle, future.result(), strict=True)
                        continue
                    broken = True
                    if alone:
                        cause = "cancelled" if future.cancelled() else repr(future.exception())
                        yield bundle[0], Failure(f"its worker failed: {cause}")
                    else:
                        suspects.extend(bundle)


def _bundles(seconds: Sequence[float]) -> deque[list[int]]:
    """The longest tasks first, so that no worker is left with one at the end."""
    bundles, length = deque[list[int]](), _BUNDLE
    for k in sorted(range(len(seconds)), key=lambda k: -seconds[k]):
        if length >= _BUNDLE:
            bundles.append([])
            length = 0.0
        bundles[-1].append(k)
        length += seconds[k]
    return bundles


def _attempt_all(work: Callable[[Task], Result], tasks: list[Task]) -> list[Result | Failure]:
    return [attempt(work, task) for task in tasks]


def _submit(
    pool: Executor, work: Callable[[Task], Result], tasks: list[Task]
) -> Future[list[Result | Failure]]:
    try:
        # As one callable, so that Dask does not look inside the tasks.
        return pool.submit(partial(_attempt_all, work, tasks))
    except RuntimeError as error:  # the pool broke since the last result
        failed: Future[list[Result | Failure]] = Future()
        failed.set_exception(error)
        return failed


class _Worker(SpawnProcess):
    """Starts without the caller's script.

    A spawned process runs that script again, and so would repeat the job if the script has no
    ``if __name__ == "__main__"``. The tasks need nothing from it.
    """

    _starting = threading.Lock()

    def start(self) -> None:
        with self._starting:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Worker


@contextmanager
def _processes(workers: int) -> Iterator[_Pool]:
    others = set(multiprocessing.active_children())
    with tidy_exit(), ProcessPoolExecutor(workers, _Context(), _follow_parent) as pool:
        try:
            yield pool, workers
        except BaseException:
            for child in set(multiprocessing.active_children()) - others:
                child.kill()
            raise


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("a Dask scheduler needs regretless's [dask] extra") from None
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECTING)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        yield client.get_executor(pure=False), sum(client.nthreads().values())
