import threading

import pytest

from tauforest.threads import in_batches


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
