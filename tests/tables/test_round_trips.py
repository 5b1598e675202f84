"""Random tables, written in each format that Python can write, come back as the same cohort."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_tables import settings_for

from tauforest.tables.prepare import prepare
from tauforest.tables.r_files import read_r
from tauforest.tables.table import TableError

LABELS = [
    ["Zürich", "Genève", "São Paulo"],
    ["≤2 cm", ">2 cm", "5 ± 1"],
    ["Москва", "Казань", "Омск"],
    ["北京", "上海", "男"],
    ["Łódź", "Gdańsk", "Poznań"],
    ["القاهرة", "חיפה", "Αθήνα"],
    ["a, b", 'say "c"', "d;e"],
]
WRITERS = {
    "csv": lambda d, path: d.to_csv(path, index=False),
    "marked.csv": lambda d, path: d.to_csv(path, index=False, encoding="utf-8-sig"),
    "german.csv": lambda d, path: d.to_csv(path, index=False, sep=";", decimal=","),
    "tsv": lambda d, path: d.to_csv(path, index=False, sep="\t", lineterminator="\r\n"),
    "txt": lambda d, path: d.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "xlsx": lambda d, path: d.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "sav": pyreadstat.write_sav,
    "zsav": lambda d, path: pyreadstat.write_sav(d, path, compress=True),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "rds": lambda d, path: rdata.write_rds(path, d.astype({"sex": "string[python]"})),
    "rda": lambda d, path: rdata.write_rda(path, {"d": d.astype({"sex": "string[python]"})}),
}


def random_table(seed, labels, digits=1, size=1.0, gaps=0.0, n=50):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": np.where(rng.random(n) < gaps, np.nan, rng.integers(20, 70, n)),
            "bmi": (size * rng.lognormal(size=n) + 1).round(digits),
            "sex": rng.choice(labels, n),
            "drug": rng.permutation(n) % 2,
            "score": rng.normal(size=n).round(3),
        }
    )


@pytest.mark.parametrize("suffix", WRITERS)
@settings(derandomize=True, max_examples=10, deadline=None, database=None)
@given(
    frame=st.builds(
        random_table,
        seed=st.integers(0, 10**6),
        labels=st.sampled_from(LABELS),
        digits=st.integers(1, 6),
        size=st.sampled_from([1, 100, 1e6]),
        gaps=st.sampled_from([0, 0.2]),
    )
)
def test_a_random_table_comes_back(suffix, frame, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    WRITERS[suffix](frame, path)
    cohort = prepare(settings_for(path))
    np.testing.assert_allclose(cohort.X[["age", "bmi"]], frame[["age", "bmi"]], rtol=1e-14)
    np.testing.assert_allclose(cohort.y, frame["score"], rtol=1e-14)
    assert list(cohort.X["sex"]) == list(frame["sex"])
    assert list(cohort.treatment) == list(frame["drug"])


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [(LABELS[2], "cp1251"), (LABELS[3], "gbk"), (["男", "女"], "shift_jis"), (LABELS[4], "cp1250")],
)
def test_other_windows_encodings_are_asked_for(labels, encoding, tmp_path):
    frame = random_table(0, labels)
    frame.to_csv(path := tmp_path / "t.csv", index=False, encoding=encoding)
    with pytest.raises(TableError, match="--encoding"):
        prepare(settings_for(path))
    assert list(prepare(settings_for(path, encoding=encoding)).X["sex"]) == list(frame["sex"])


@pytest.mark.parametrize(
    ("labels", "encoding", "given"),
    [
        (LABELS[1], "utf-8", "utf-8-sig"),
        (LABELS[1], "utf-8-sig", "utf-8-sig"),
        (["Conceição", "Größe", "créée", "µg/m³", "37 °C", "Jyväskylä"], "cp1252", None),
    ],
)
def test_the_usual_encodings_are_read(labels, encoding, given, tmp_path):
    frame = random_table(0, labels)
    frame.to_csv(path := tmp_path / "t.csv", index=False, encoding=encoding)
    assert list(prepare(settings_for(path, encoding=given)).X["sex"]) == list(frame["sex"])


def test_rs_own_na_brings_no_warning_of_numpys(tmp_path):
    table = random_table(0, LABELS[0])
    numbers = np.random.default_rng(0).normal(size=len(table))
    numbers.view(np.int64)[::4] = 0x7FF00000000007A2  # the bits of R's NA
    WRITERS["rds"](table.assign(marker=numbers), path := tmp_path / "table.rds")
    marker = read_r(path, [], None, None).frame["marker"].to_numpy()
    with np.errstate(invalid="raise"):
        assert np.isnan(marker + 1).sum() == len(numbers[::4])
