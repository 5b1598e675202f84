import _thread
import os
import subprocess
import sys
import threading

import pytest
from joblib import cpu_count

from tauforest.threads import in_batches, in_parallel


def test_an_interrupt_drops_the_batches_that_have_not_begun():
    begun = []

    def work(batch):
        begun.append(batch.start)
        if batch.start == 0:
            raise KeyboardInterrupt
        threading.Event().wait(0.05)

    with pytest.raises(KeyboardInterrupt):
        list(in_batches(work, 500, 1, 2, "Working"))
    assert len(begun) < 500


def test_results_come_in_order():
    assert list(in_batches(lambda batch: (batch.start, batch.stop), 5, 2, 3, "")) == [
        (0, 2),
        (2, 4),
        (4, 5),
    ]


def test_nested_work_keeps_as_many_threads_busy_as_allowed_and_no_more():
    busy, counts, pair = set(), [], threading.Barrier(2, timeout=60)

    def inner(item):
        busy.add(item)
        pair.wait()  # passes only if two are at work, even when one outer task is left
        counts.append(len(busy))
        pair.wait()
        busy.remove(item)
        return item

    def outer(items):
        return in_parallel(inner, items, 2, "")

    assert in_parallel(outer, ["ab", "", "cdef"], 2, "") == [["a", "b"], [], ["c", "d", "e", "f"]]
    assert counts == [2] * 6


@pytest.mark.parametrize("inner_threads", [1, 2])
def test_an_interrupt_reaches_nested_work(inner_threads):
    begun, has_begun = [], threading.Event()

    def inner(item):
        begun.append(item)
        has_begun.set()
        threading.Event().wait(0.05)

    def outer(is_interrupted):
        if is_interrupted:
            has_begun.wait(60)
            raise KeyboardInterrupt
        in_parallel(inner, range(500), inner_threads, "")

    with pytest.raises(KeyboardInterrupt):
        in_parallel(outer, [True, False], 2, "")
    assert 0 < len(begun) < 500


def test_ctrl_c_is_heard_although_it_wakes_no_thread():
    """That is how it arrives on Windows, and from a notebook."""
    begun = []

    def inner(item):
        begun.append(item)
        if item == 3:
            _thread.interrupt_main()
        threading.Event().wait(0.05)

    with pytest.raises(KeyboardInterrupt):
        in_parallel(lambda items: in_parallel(inner, items, 1, ""), [range(500)], 2, "")
    assert len(begun) < 500


OVERLAPPING_FITS = """
import threading
from threadpoolctl import threadpool_info
from tauforest.threads import one_blas_thread

def show():
    print({pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"})

def second_fit():
    with one_blas_thread():
        has_begun.set()
        may_end.wait()

has_begun, may_end = threading.Event(), threading.Event()
second = threading.Thread(target=second_fit)
with one_blas_thread():
    second.start()
    has_begun.wait()
    show()
may_end.set()
second.join()
show()
"""


@pytest.mark.skipif(cpu_count() < 2, reason="BLAS takes no more threads than there are cores")
def test_fits_that_overlap_in_time_leave_blas_as_it_was():
    """In a process of its own, since a limit set from here would keep other threads from BLAS."""
    environment = os.environ | dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "2")
    command = [sys.executable, "-c", OVERLAPPING_FITS]
    printed = subprocess.check_output(command, env=environment, text=True, timeout=120)
    assert printed.splitlines() == ["{1}", "{2}"]
