"""Run batches of compiled work on threads, with a progress bar and a prompt Ctrl-C."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

from tauforest import checks

T = TypeVar("T")


def thread_count(n_jobs: Any) -> int:
    """As in scikit-learn: None is one thread, -1 one per core, -2 all cores but one."""
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for all cores")
    count = 1 if n_jobs is None else checks.whole(n_jobs, "n_jobs", -4096, 4096)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count if count > 0 else max((cores or 1) + 1 + count, 1)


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
