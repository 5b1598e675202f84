"""Categories such as 0, 1, 2, 3+ are labels, and a limit of detection is not."""

import numpy as np
import pytest
from made_up_tables import COVARIATES, cohort_of, registry

from tauforest import InputError
from tauforest.inputs.study import Study

D = registry()


def read_both_ways(cells, folder):
    """The command's levels, and the library's."""
    table = D.assign(births=np.resize(cells, len(D)))
    yield list(cohort_of(table, folder, covariates=["age", "births"]).X["births"].cat.categories)
    yield Study.read(table[[*COVARIATES, "births"]], D["score"], D["drug"]).encoding.levels[-1]


@pytest.mark.parametrize(
    "cells",
    [
        "0,1,2,3+",
        "0,1,>=2",
        "<1,1,2,>2",
        "0,1,2-3,4 or more",
        "1,2,3a,3b,4",
        "0,1,2+,unknown",
        "1,2,3,K",
        "4,f,r",
        "1,2,3,7p",
        "170,171a,171b",
        ",".join(f"{year} Q{q}" for year in (1979, 1980, 1981) for q in (1, 2, 3, 4)),
        ",".join(f"{letter}{number}" for letter in ("", "E") for number in range(800, 812)),
        ",".join(f"{k}{end}" for k, letter in enumerate("ABCDEFGHJKLM") for end in ("", letter)),
    ],
)
def test_classes_are_a_factor(cells, tmp_path):
    command, library = read_both_ways(cells.split(","), tmp_path)
    assert command == cells.split(",") and set(library) == set(command)


@pytest.mark.parametrize(
    "cells",
    [
        ["<5", *map(str, range(5, 30))],
        ["<5", "3", "4", "5", "6"],
        ["<5", "8", "12", "40"],
        ["<1", "1.5", "2"],
        ["1", "2", "?"],
        [*"12" * 10, "two"],
        [f"{weight} kg" for weight in range(60, 90)],
        [*map(str, range(60)), *(f"5 ({remark})" for remark in "abcdefghijkl")],
    ],
)
def test_text_among_measurements_still_stops(cells, tmp_path):
    table = D.assign(level=np.resize(cells, len(D)))
    with pytest.raises(InputError, match="'level' should hold numbers"):
        cohort_of(table, tmp_path, covariates=["age", "level"])
    with pytest.raises(InputError, match="'level' holds numbers"):
        Study.read(table[["age", "level"]], D["score"], D["drug"])
