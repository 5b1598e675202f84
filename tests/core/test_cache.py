"""The compile cache, in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tauforest

PROGRAM = """
import numpy as np
from tauforest.core.likelihoods.glm import POISSON, glm
from tauforest.core.layout import OUTCOME, WEIGHT

block = np.zeros((OUTCOME + 1, 16))
block[WEIGHT, 0] = 1
loss = glm(block, 1, np.array([float(POISSON)]), np.array([2.0, 0]), np.zeros(2), np.zeros((2, 2)))
print(np.log(loss), len(glm.compile().stats.cache_hits))
"""

# Permissions do not bind root, so the process itself refuses every write.
READ_ONLY = """
import os, sys

def refuse_writes(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(30, "Read-only file system")

sys.addaudithook(refuse_writes)
"""


def test_the_cache_is_used_never_stale_and_outside_the_package(tmp_path):
    package = tmp_path / "site" / "tauforest"
    shutil.copytree(
        Path(tauforest.__file__).parent, package, ignore=shutil.ignore_patterns("__py*")
    )

    def run(cache, preamble=""):
        settings = {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(cache)}
        output = subprocess.check_output(
            [sys.executable, "-B", "-c", preamble + PROGRAM], env=os.environ | settings
        )
        return [float(word) for word in output.split()]

    assert run(tmp_path / "cache") == pytest.approx([2, 0])
    assert run(tmp_path / "cache") == pytest.approx([2, 1])
    # A container image: the cache is filled and read-only, and the sources have other dates.
    for path in package.rglob("*.py"):
        os.utime(path, (1e9, 1e9))
    assert run(tmp_path / "cache", READ_ONLY) == pytest.approx([2, 1])
    assert run(tmp_path / "empty", READ_ONLY) == pytest.approx([2, 0])
    assert not (tmp_path / "empty").exists()
    callee = package / "core" / "lanes.py"
    callee.write_text(callee.read_text().replace("300.0", "1.0"))  # exp now stops at e
    assert run(tmp_path / "cache") == pytest.approx([1, 0])
    nested = package / "core" / "likelihoods" / "links.py"
    nested.write_text(nested.read_text() + "\n")
    assert run(tmp_path / "cache") == pytest.approx([1, 0])  # compiled again
    assert run(callee / "no folder can be here") == pytest.approx([1, 0])
    assert not list(package.rglob("__pycache__"))
