"""Which files in a folder of results are tauforest's. Any other is the user's, and is kept."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from tauforest.files import write_text

LISTING = ".tauforest-files"  # names the files that a run wrote, one on each line

#: What the releases without such a listing wrote. Nothing is ever added here.
_BEFORE_LISTINGS = re.compile(
    r"""config\.yaml|model\.tauforest|effects\.csv|summary\.json|report\.html
    |logs/(analyze|validate|snakemake)\.log
    |logs/analyses/[^/]+/(prepare|nuisances|forest|compare|markers|report)\.log
    |steps/(imputations/\d+/(steps/)?)?(cohort\.parquet|(forest|model)\.tauforest|nuisances\.npz
        |(compared|effects)\.csv|(markers|findings)\.json)
    |(figures|tables)/\.snakemake_timestamp
    |figures/(aalen-johansen(-competing)?|adjusted-(incidence|survival)|alluvial|arms|balance
        |check-(calibration|proportional-hazards|thresholds|weibull-shape)
        |(compared-)?(dependence(-\d+)?|spread)|differences|dose-response
        |expected-dose|kaplan-meier|markers|outcomes|overall|predicted-groups|propensity
        |risk-(calibration|groups)|subgroups|targeting)\.(png|pdf)
    |tables/(absolute-effects|arms|balance-by-arm|baseline|case-mix|causes|compared|dose-response
        |e-values|imputed|missing-information|pairs|patients|predicted-and-observed|ranking
        |relative-effect|risk-(calibration|groups)|rule|sensitivity|spread|subgroups
        |subgroup-(counts|differences))\.csv""",
    re.VERBOSE,
)


def all_files(folder: Path) -> list[str]:
    """Every file in the folder and below it, relative to it."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def own_files(folder: Path) -> list[str]:
    """The files that the last run wrote and that are still there, with their listing."""
    if not (folder / LISTING).is_file():
        return list(filter(_BEFORE_LISTINGS.fullmatch, all_files(folder)))
    listed = [LISTING, *(folder / LISTING).read_text(encoding="utf-8").splitlines()]
    inside = [name for name in listed if ".." not in name and not Path(name).anchor]
    return sorted({name for name in inside if (folder / name).is_file()})


def write_listing(folder: Path, names: Iterable[str]) -> None:
    """Record that these files of the folder are ours."""
    write_text(folder / LISTING, "".join(f"{name}\n" for name in sorted(names)))


def make_room(path: Path) -> None:
    """Prepare to write `path`. A user's file of that name becomes NAME.yours-1.SUFFIX."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(path):
        others = (path.with_name(f"{path.stem}.yours-{k}{path.suffix}") for k in count(1))
        path.rename(next(other for other in others if not os.path.lexists(other)))
