"""The one home of numba's options and of the compile cache.

Only entry points, the functions that Python calls, are cached. Each has one signature and is
compiled on first use. numba does not notice an edit to a callee in another file, so the cache
folder is named after a digest of all of the core's sources. It is named after the processor too,
so that the nodes of a mixed cluster never write to one index.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numba.extending
import platformdirs

# No fastmath: missing values and censoring need NaN and infinity.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_INTERNAL: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_LOCK = threading.RLock()
# numba's type stubs know neither `_nrt` nor CACHE_DIR.
_njit: Any = numba.njit
_config: Any = numba.config

#: Written in LLVM's terms. Untyped, since callers leave out its first parameter.
intrinsic: Any = numba.extending.intrinsic
#: Called from compiled code only; may allocate.
allocating: Any = _njit(**_INTERNAL)
#: Called from compiled code only; cannot allocate, and so pays for no reference counts.
#: It must not return an array to a caller that counts them: the array would be freed twice.
kernel: Any = _njit(**_INTERNAL, _nrt=False)
#: A kernel small enough to belong inside its caller's loop.
inline: Any = _njit(**_INTERNAL, _nrt=False, forceinline=True)


@cache
def core_digest() -> str:
    """A name for the core's sources."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def cache_folder() -> Path:
    """Where compiled code is kept: under NUMBA_CACHE_DIR, or else the user's cache folder."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tauforest")
    machine = numba.__version__ + llvmlite.binding.get_host_cpu_features().flatten()
    return Path(root, f"{core_digest()}-{hashlib.sha256(machine.encode()).hexdigest()[:8]}")


class Entry:
    """A compiled function that Python calls, or hands to another one as a pointer."""

    def __init__(self, function: Callable[..., Any], signature: Any, allocates: bool) -> None:
        self.function, self.signature, self.allocates = function, signature, allocates
        self._compiled: Any = None
        ENTRIES.append(self)

    def compile(self) -> Any:
        """numba's dispatcher, read from the disk cache if it is there."""
        with _LOCK:
            if self._compiled is None:
                folder = cache_folder()
                with suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)
                # numba would fall back on a folder of its own choice, where code can go stale.
                options = {"cache": os.access(folder, os.W_OK), "_nrt": self.allocates, **_OPTIONS}
                previous, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
                try:
                    self._compiled = _njit(self.signature, **options)(self.function)
                finally:
                    _config.CACHE_DIR = previous
        return self._compiled

    def __call__(self, *arguments: Any) -> Any:
        return self.compile()(*(a.compile() if isinstance(a, Entry) else a for a in arguments))


ENTRIES: list[Entry] = []


def entry(signature: Any, allocates: bool = True) -> Callable[[Callable[..., Any]], Entry]:
    """Make a function an entry point with this one signature."""
    return lambda function: Entry(function, signature, allocates)
