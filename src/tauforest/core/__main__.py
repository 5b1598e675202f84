"""Compile every entry point of the core into the disk cache."""

import argparse
import pkgutil
from importlib import import_module

import joblib
from tqdm import tqdm

import tauforest.core
from tauforest.core.jit import ENTRIES, cache_folder

MOST_PROCESSES = 4  # more would only wait for the longest entry point


def _compile(module: str, name: str) -> None:
    getattr(import_module(module), name).compile()


def main() -> None:
    """Compile what the cache lacks, in processes that work side by side."""
    parser = argparse.ArgumentParser("python -m tauforest.core", description=__doc__)
    parser.add_argument("--cores", type=int, default=joblib.cpu_count(), help="default: all")
    cores = parser.parse_args().cores
    for module in pkgutil.walk_packages(tauforest.core.__path__, "tauforest.core."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    if lacking := [entry.function for entry in ENTRIES if not entry.is_cached()]:
        run = joblib.Parallel(min(cores, MOST_PROCESSES), return_as="generator_unordered")
        done = run(joblib.delayed(_compile)(f.__module__, f.__name__) for f in lacking)
        list(tqdm(done, "Compiling", len(lacking), disable=None))
    if all(entry.is_cached() for entry in ENTRIES):
        print(f"{len(ENTRIES)} entry points are compiled in {cache_folder()}")
    else:
        print(
            f"{cache_folder()} cannot be written, so every process will compile anew. "
            "Set NUMBA_CACHE_DIR to a folder that can."
        )


if __name__ == "__main__":
    main()
