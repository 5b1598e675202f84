"""Fill the compile cache ahead of a run, in processes that work side by side.

numba compiles on one thread at a time. The workers are plain subprocesses: those of
`multiprocessing` would run a user's script again, unless it has a `__main__` guard.
"""

import gc
import os
import pkgutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from importlib import import_module
from queue import SimpleQueue

from tqdm import tqdm

import tauforest.core
from tauforest.core.jit import ENTRIES, Entry, cache_folder

MOST_PROCESSES = 4  # more would only wait for the longest entry point
# Entry points whose code is nearly all part of another's. They are quick to compile right after it.
_PART_OF = {
    "regress_table": "grow_palm_trees",
    "fit_table": "grow_trees",
    "branch_values": "advance",
    "refit": "weighted_sums",
}


def all_entries() -> dict[str, Entry]:
    """The core's entry points, by name."""
    for module in pkgutil.walk_packages(tauforest.core.__path__, "tauforest.core."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    return {entry.name: entry for entry in ENTRIES if entry.name.startswith("tauforest.core.")}


def lacking(entries: Iterable[Entry]) -> list[Entry]:
    """Those of the core's entry points that are not cached, the slowest to compile first."""
    found = set(entries) & set(all_entries().values())
    # The more arrays an entry point takes, the more code it has.
    ordered = sorted(found, key=lambda entry: (-len(str(entry.signature)), entry.name))
    return [entry for entry in ordered if not entry.is_cached()]


def fill_cache(entries: Iterable[Entry], cores: int, quiet: bool = False) -> None:
    """Compile what the cache lacks of these, with a progress bar if there is a terminal.

    Whatever is left, as when the cache cannot be written, is compiled when it is first called.
    """
    if not (wanted := lacking(entries)) or not _is_writable():
        return
    with tqdm(desc="Compiling", total=len(wanted), disable=quiet or None, leave=False) as bar:
        jobs: dict[str, list[Entry]] = {}
        for entry in wanted:
            name = entry.function.__name__
            jobs.setdefault(_PART_OF.get(name, name), []).append(entry)
        for job in _compiled(list(jobs.values()), min(cores, len(jobs), MOST_PROCESSES)):
            bar.update(len(job))


def _is_writable() -> bool:
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    return os.access(cache_folder(), os.W_OK)


def _compiled(jobs: list[list[Entry]], n_processes: int) -> Iterator[list[Entry]]:
    """Hand each job to the next idle worker, and yield the jobs as they are done."""
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def hand_over(job: list[Entry]) -> list[Entry]:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        with suppress(OSError, ValueError):  # the worker has died or been ended
            for entry in job:
                worker.stdin.write(f"{entry.name}\n".encode())
                worker.stdout.readline()
        idle.put(worker)
        return job

    with ExitStack() as stack:  # on an interrupt, it ends the workers and then the threads
        threads = stack.enter_context(ThreadPoolExecutor(n_processes))
        for _ in range(n_processes):
            worker = stack.enter_context(_new_worker())
            stack.callback(worker.kill)
            idle.put(worker)
        due = {threads.submit(hand_over, job) for job in jobs}
        while due:
            done, due = wait(due, timeout=0.1)  # on Windows, Ctrl-C does not end a wait
            yield from (job.result() for job in done)


def _new_worker() -> subprocess.Popen[bytes]:
    """A process that runs `serve`, and finds the same packages as this one."""
    path = os.pathsep.join(map(str, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        # Ctrl-C is for the parent to handle. On Windows that takes a console of one's own, unseen.
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """Compile each entry point that the standard input names, and answer with an empty line."""
    gc.set_threshold(1_000_000)  # numba makes millions of small objects
    entries = all_entries()
    for name in sys.stdin:
        entries[name.strip()].compile()
        print(flush=True)
