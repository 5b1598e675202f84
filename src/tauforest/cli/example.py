"""`tauforest example`: a copy of the shipped table."""

from importlib.resources import files
from pathlib import Path

from tauforest.errors import InputError


def run(out: Path) -> None:
    """Write the table to `out`, unless another file is there."""
    content = files("tauforest").joinpath("data/rotterdam.csv").read_bytes()
    if out.exists() and out.read_bytes() != content:
        raise InputError(f"{out} exists already. Choose another name.")
    out.write_bytes(content)
    print(f"Wrote {out}: the Rotterdam tumour bank's data, from R's survival package (LGPL-2+).")
