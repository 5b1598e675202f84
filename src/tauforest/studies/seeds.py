"""Seeds that depend on what they are for, and not on the order or grouping of the work."""

import hashlib

import numpy as np


def stream(*key: str | int) -> np.random.Generator:
    """The random numbers named by `key`, such as (seed, setup, n, p, replicate, purpose)."""
    digest = hashlib.sha256("/".join(map(str, key)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def model_seed(*key: str | int) -> int:
    return int(stream(*key).integers(2**31))
