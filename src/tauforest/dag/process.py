"""Settings for a process that tauforest has to itself. The library never touches a user's."""

import atexit
import gc
import os


def take_over_process() -> None:
    """Spare a short run work that it does not need. It helps most before numpy is imported."""
    # Fits hold BLAS to one thread. Its other threads would only spin while they wait for work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and figures make many objects and little garbage, and the end frees everything.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Once it has freed a block of this size, glibc keeps smaller ones for reuse. Otherwise most
    # large arrays come fresh from the system, which takes as long as filling them.
    bytes(30_000_000)
