"""Run batches of compiled work on threads, with a progress bar and a prompt Ctrl-C."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from tauforest import checks
from tauforest.errors import InputError

T = TypeVar("T")


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 one per core, -2 all cores but one."""
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0; use 1 for one thread or -1 for all cores")
    count = 1 if n_jobs is None else checks.check_integer(n_jobs, "n_jobs", -4096, 4096)
    return count if count > 0 else max(cpu_count() + 1 + count, 1)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (scipy's BLAS must be loaded to be found)

    return ThreadpoolController()


_SETTING_BLAS = threading.Lock()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, because its rounding depends on the number of threads.

    A library that has one thread already is left alone. Another fit may be holding it there, and
    to restore that setting after the other fit has ended would make it last.
    """
    with _SETTING_BLAS:
        pools = _thread_pools().select(user_api="blas")
        threaded = [pool["filepath"] for pool in pools.info() if pool["num_threads"] != 1]
        return pools.select(filepath=threaded).limit(limits=1)


#: A batch's position in its call, after the positions of the batches that made that call.
_Place = tuple[int, ...]


class _Team:
    """The threads of one call of `in_batches`, and of all the calls that its work makes.

    Earlier work has the first turn. Were all tasks to advance alike, their last steps, which often
    use one thread, would find nothing left to run beside them.
    """

    def __init__(self, n_threads: int) -> None:
        self.free, self.has_stopped = n_threads, False
        self.changed, self.waiting = threading.Condition(), set[_Place]()

    def take_turn(self, place: _Place) -> None:
        """Wait until fewer threads than allowed are busy, and no earlier work is waiting."""
        with self.changed:
            self.waiting.add(place)
            self.changed.wait_for(lambda: self.free and place == min(self.waiting))
            self.waiting.remove(place)
            self.free -= 1
            self.changed.notify_all()

    def end_turn(self) -> None:
        """Let another thread work."""
        with self.changed:
            self.free += 1
            self.changed.notify_all()

    def run(self, work: Callable[[slice], T], caller: _Place, batch: slice) -> T:
        """Work on the batch, in its turn."""
        _TEAM.set(self)
        _PLACE.set(place := (*caller, batch.start))
        self.take_turn(place)
        try:
            return _unless_stopped(work, batch)
        finally:
            self.end_turn()


_PLACE: ContextVar[_Place] = ContextVar("the place of this thread's work", default=())
_TEAM: ContextVar[_Team | None] = ContextVar("the team that this thread works in", default=None)


def _unless_stopped(work: Callable[[slice], T], batch: slice) -> T:
    if (team := _TEAM.get()) and team.has_stopped:
        raise CancelledError
    return work(batch)


def _on_threads(
    work: Callable[[slice], T], batches: list[slice], n_threads: int
) -> Generator[T, None, None]:
    outer, pool = _TEAM.get(), ThreadPoolExecutor(n_threads)
    team = outer or _Team(n_threads)
    if outer:
        outer.end_turn()  # this thread only waits from now on
    try:
        due = deque(pool.submit(team.run, work, _PLACE.get(), batch) for batch in batches)
        while due:
            if wait([due[0]], timeout=0.1).done:  # on Windows, Ctrl-C does not end a wait
                yield due.popleft().result()
    finally:
        if not outer:
            team.has_stopped = True
        pool.shutdown(cancel_futures=True)
        if outer:
            outer.take_turn(_PLACE.get())


def in_batches(
    work: Callable[[slice], T], n: int, size: int, n_threads: int, label: str
) -> Iterator[T]:
    """Yield `work` on consecutive slices of range(n), in order.

    `work` may call this function too. The outermost `n_threads` then limits how many threads are
    busy in all. The bar appears only in a terminal, after two seconds. On an interrupt, batches
    that have not begun are dropped.
    """
    batches = [slice(first, min(first + size, n)) for first in range(0, n, size)]
    results = (_unless_stopped(work, batch) for batch in batches)
    if n_threads > 1:
        results = _on_threads(work, batches, n_threads)
    with (
        closing(results),
        tqdm(total=n, desc=label, unit="", disable=None, delay=2, leave=False) as bar,
    ):
        for batch, result in zip(batches, results, strict=True):
            bar.update(batch.stop - batch.start)
            yield result


def in_parallel(
    work: Callable[[Any], T], items: Sequence[Any], n_threads: int, label: str
) -> list[T]:
    """`work` on each item."""
    return list(in_batches(lambda batch: work(items[batch.start]), len(items), 1, n_threads, label))


def side_by_side(tasks: Sequence[Callable[[], Any]], n_threads: int, label: str) -> list[Any]:
    """The results of tasks that do not depend on each other, with BLAS on one thread."""
    with one_blas_thread():
        return in_parallel(lambda task: task(), tasks, n_threads, label)
