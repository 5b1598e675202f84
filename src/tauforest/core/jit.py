"""The one home of numba's options and of the compile cache.

Only entry points, the functions that Python calls, are cached. Each has one signature and is
compiled on first use. numba does not notice an edit to a callee in another file, so the cache
folder is named after a digest of all of the core's sources. It is named after the processor too,
so that the nodes of a mixed cluster never write to one index.

`_nrt`, the cache's classes and those of `linking.py` are not in numba's public interface, so
pyproject.toml bounds numba's version from above.
"""

import hashlib
import linecache
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numba.experimental.function_type  # registers function pointers
import numba.extending
import platformdirs
from numba.core import caching
from numba.core.runtime import rtsys

from tauforest.core.layout import LIKELIHOOD
from tauforest.core.linking import Callee, EntryCompiler

# No fastmath: missing values and censoring need NaN and infinity.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_LOCK = threading.RLock()
# numba's type stubs do not know `_nrt`.
_njit: Any = numba.njit

#: Written in LLVM's terms. Untyped, since callers leave out its first parameter.
intrinsic: Any = numba.extending.intrinsic
# Each option is spelt out. numba would take one that is not from the caller that it meets first.
#: Called from compiled code only; may allocate.
allocating: Any = partial(Callee, **_OPTIONS, _nrt=True, forceinline=False)
#: Called from compiled code only; cannot allocate, and so pays for no reference counts.
#: It can return an array only to another of its kind.
kernel: Any = partial(Callee, **_OPTIONS, _nrt=False, forceinline=False)
#: A kernel small enough to belong inside its caller's loop.
inline: Any = partial(Callee, **_OPTIONS, _nrt=False, forceinline=True)
#: A kernel whose sums may be taken in any order, so that their last bits depend on the processor.
#: It calls no other, which would inherit that freedom.
summing: Any = partial(kernel, fastmath={"reassoc", "contract"})


@cache
def core_digest() -> str:
    """A name for the core's sources."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def cache_folder() -> Path:
    """Where compiled code is kept: under NUMBA_CACHE_DIR, or else the user's cache folder."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tauforest")
    features = llvmlite.binding.get_host_cpu_features().flatten()
    machine = numba.__version__ + llvmlite.binding.get_host_cpu_name() + features
    return Path(root, f"{core_digest()}-{hashlib.sha256(machine.encode()).hexdigest()[:8]}")


class _Locator(caching._CacheLocator):
    """Always `cache_folder()`. numba's own locators pass over a folder that is read-only."""

    def __init__(self, function: Any, file: str) -> None:
        self._module, self._py_file = function.__module__, file

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> str:
        # An entry point that is defined outside the core is not in the folder's digest.
        return hashlib.sha256("".join(linecache.getlines(self._py_file)).encode()).hexdigest()

    def get_disambiguator(self) -> str:
        return self._module

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes: Any = (_Locator,)


class _Cache(caching.FunctionCache):
    """A cache that is read where it can be read, and written where it can be written."""

    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first imports all that it takes to compile.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class Entry:
    """A compiled function that Python calls, or hands to another one as a pointer."""

    def __init__(self, function: Callable[..., Any], signature: Any, allocates: bool) -> None:
        self.function, self.signature, self.allocates = function, signature, allocates
        self.name = f"{function.__module__}.{function.__name__}"
        self._compiled: Any = None
        ENTRIES.append(self)

    def compile(self) -> Any:
        """numba's dispatcher, read from the disk cache if it is there."""
        with _LOCK:
            if self._compiled is None:
                dispatcher = _njit(
                    **_OPTIONS,
                    _nrt=self.allocates,
                    no_cfunc_wrapper=self.signature != LIKELIHOOD,  # no other is used as a pointer
                    pipeline_class=EntryCompiler,
                )(self.function)
                dispatcher._cache = _Cache(self.function)
                dispatcher.compile(self.signature)
                dispatcher.disable_compile()
                self._compiled = dispatcher
        return self._compiled

    def is_cached(self) -> bool:
        """Does the disk cache hold this function?"""
        with suppress(OSError):
            return bool(_Cache(self.function)._cache_file._load_index())
        return False

    def __call__(self, *arguments: Any) -> Any:
        return self.compile()(*(a.compile() if isinstance(a, Entry) else a for a in arguments))


ENTRIES: list[Entry] = []


def entry(signature: Any, allocates: bool = True) -> Callable[[Callable[..., Any]], Entry]:
    """Make a function an entry point with this one signature."""
    return lambda function: Entry(function, signature, allocates)
