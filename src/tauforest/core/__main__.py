"""Compile every entry point of the core into the disk cache."""

import pkgutil
from importlib import import_module

import tauforest.core
from tauforest.core.jit import ENTRIES, cache_folder

for module in pkgutil.iter_modules(tauforest.core.__path__):
    if module.name != "__main__":
        import_module(f"tauforest.core.{module.name}")
for function in ENTRIES:
    function.compile()
print(f"{len(ENTRIES)} entry points compiled in {cache_folder()}")
