"""Compiling side by side, and the rules for functions that only compiled code calls."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from tauforest.core.arrays import all_rows, copied, largest, zeros
from tauforest.core.jit import allocating, kernel

# A user's script, without a __main__ guard.
SCRIPT = """
from tauforest.core.compiling import all_entries, fill_cache, lacking
from tauforest.core.likelihoods.glm import glm
from tauforest.core.likelihoods.transformation import weibull

print("started")
fill_cache([glm, weibull], cores=2)
print(len(all_entries()) - len(lacking(all_entries().values())))
print(len(weibull.compile().stats.cache_hits))
"""


@pytest.mark.parametrize(("cache", "printed"), [("cache", "2 1"), ("script.py/cache", "0 0")])
def test_workers_compile_what_is_asked_for_if_it_can_be_kept(tmp_path, cache, printed):
    (tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
    run = subprocess.run([sys.executable, tmp_path / "script.py"], env=env, capture_output=True)
    assert (run.stdout.decode().split(), run.stderr) == (["started", *printed.split()], b"")


def test_the_stand_ins_agree_with_numpy():
    @numba.njit
    def made(n, values):
        return zeros(n), zeros((n, 2, 3), np.uint8), all_rows(n), copied(values), largest(values)

    values = np.array([-1, 7, 2])
    for n in (0, 5):
        rows = np.arange(n, dtype=np.uint32)
        expected = np.zeros(n), np.zeros((n, 2, 3), np.uint8), rows, values, 7
        for found, wanted in zip(made(n, values), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)
    assert made(5, values)[1].strides == (6, 3, 1)
    with pytest.raises(MemoryError):
        made(2**58, values)


def test_a_callee_is_compiled_once_for_all_constants():
    double = kernel(lambda k: 2 * k)
    assert numba.njit(lambda k: double(1) + double(-3) + double(k))(10) == 16
    assert len(double.overloads) == 1
    with pytest.raises(TypeError, match="only compiled code"):
        double(1)


@pytest.mark.parametrize(("inner", "outer"), [(kernel, allocating), (allocating, kernel)])
def test_an_array_cannot_be_returned_across_ways_of_counting_references(inner, outer):
    tail = inner(lambda x: (x[1:], 1))
    second = outer(lambda x: tail(x)[0][0])
    with pytest.raises(TypeError, match="returns an array"):
        numba.njit(lambda x: second(x))(np.arange(3.0))
