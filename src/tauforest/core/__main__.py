"""Compile every entry point of the core into the disk cache."""

import pkgutil
from importlib import import_module

import tauforest.core
from tauforest.core.jit import ENTRIES, cache_folder

for module in pkgutil.walk_packages(tauforest.core.__path__, "tauforest.core."):
    if not module.name.endswith("__main__"):
        import_module(module.name)
for function in ENTRIES:
    function.compile()
print(f"{len(ENTRIES)} entry points compiled in {cache_folder()}")
