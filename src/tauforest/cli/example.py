"""`tauforest example`: a copy of a shipped table."""

from importlib.resources import files
from pathlib import Path

from tauforest.errors import InputError

_SURVIVAL = "from R's survival package (LGPL-2+)"
_SOURCES = {
    "rotterdam": f"the Rotterdam tumour bank's data, {_SURVIVAL}",
    "gbsg": f"the German Breast Cancer Study Group's data, {_SURVIVAL}",
    "jasa": f"the Stanford heart transplant data, {_SURVIVAL}",
    "prostate": "Byar and Green's prostate cancer trial, from R's cifmodeling package (MIT)",
}


def run(out: Path, data: str = "rotterdam") -> None:
    """Write the table to `out`, unless another file is there."""
    content = files("tauforest").joinpath(f"data/{data}.csv").read_bytes()
    if out.exists() and out.read_bytes() != content:
        raise InputError(f"{out} exists already. Choose another name.")
    out.write_bytes(content)
    print(f"Wrote {out}: {_SOURCES[data]}.")
