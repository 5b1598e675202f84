"""Compile the entry points of the core into the disk cache."""

import argparse

import joblib

from tauforest.core.compiling import all_entries, fill_cache, lacking
from tauforest.core.jit import cache_folder


def main() -> None:
    """Compile what the cache lacks, and say how that went."""
    parser = argparse.ArgumentParser("python -m tauforest.core", description=__doc__)
    parser.add_argument("--cores", type=int, default=joblib.cpu_count(), help="default: all")
    known = all_entries()
    parser.add_argument("--only", nargs="+", choices=known, default=known, metavar="ENTRY")
    options = parser.parse_args()
    entries = [known[name] for name in options.only]
    fill_cache(entries, max(options.cores, 1))
    if left := lacking(entries):
        print(
            f"{len(left)} entry points could not be stored in {cache_folder()}, so every process "
            "will compile them anew. If that cannot be written, set NUMBA_CACHE_DIR to a folder "
            "that can."
        )
    else:
        print(f"{len(entries)} entry points are compiled in {cache_folder()}")


if __name__ == "__main__":
    main()
