"""Run batches of compiled work on threads, with a progress bar and a prompt Ctrl-C."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from tauforest import checks
from tauforest.errors import InputError

T = TypeVar("T")


def thread_count(n_jobs: Any) -> int:
    """As in scikit-learn: None is one thread, -1 one per core, -2 all cores but one."""
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0; use 1 for one thread or -1 for all cores")
    count = 1 if n_jobs is None else checks.check_integer(n_jobs, "n_jobs", -4096, 4096)
    return count if count > 0 else max(cpu_count() + 1 + count, 1)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (scipy's BLAS must be loaded to be found)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, because its rounding depends on the number of threads."""
    return _thread_pools().limit(limits=1, user_api="blas")


def in_batches(
    work: Callable[[slice], T], n: int, size: int, n_threads: int, label: str
) -> Iterator[T]:
    """Yield `work` on consecutive slices of range(n), in order.

    The bar appears only in a terminal, after two seconds. On an interrupt, batches that have not
    begun are dropped.
    """
    batches = [slice(first, min(first + size, n)) for first in range(0, n, size)]
    pool = ThreadPoolExecutor(n_threads)
    try:
        results = pool.map(work, batches) if n_threads > 1 else map(work, batches)
        with tqdm(total=n, desc=label, unit="", disable=None, delay=2, leave=False) as bar:
            for batch, result in zip(batches, results, strict=True):
                bar.update(batch.stop - batch.start)
                yield result
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel(
    work: Callable[[Any], T], items: Sequence[Any], n_threads: int, label: str
) -> list[T]:
    """`work` on each item."""
    return list(in_batches(lambda batch: work(items[batch.start]), len(items), 1, n_threads, label))
