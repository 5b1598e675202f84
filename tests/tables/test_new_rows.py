import numpy as np
import pandas as pd
import pytest
from made_up_tables import cohort_of, hospitals

from tauforest.tables.new_rows import read_new_rows
from tauforest.tables.read import read_table
from tauforest.tables.table import TableError

D = hospitals(300, 6).assign(icd=np.resize(["250.1", "401.9"], 300))


@pytest.fixture
def cohort(tmp_path):
    names = ["age", "bmi", "sex", "icd"]
    return cohort_of(D, tmp_path, covariates=names, factors=["icd"], cluster="unit")


@pytest.fixture
def read(cohort, tmp_path):
    def read(frame, **options):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return read_new_rows(read_table(tmp_path / "new.csv"), cohort.study("normal"), **options)

    return read


def test_the_training_rows_are_read_alike_however_they_are_spelt(cohort, read):
    study, typed = (
        cohort.study("normal"),
        D.assign(sex=D["sex"].str.upper(), unit=D["unit"] * 1.0),
    )
    np.testing.assert_array_equal(study.encoding.encode(read(typed[typed.columns[::-1]])), study.x)


def test_a_code_is_judged_against_the_training_rows(read):
    with pytest.raises(TableError, match="--missing=bmi:999"):
        read(D[:1].assign(bmi=999))
    assert read(D[:1].assign(bmi=999), missing=["bmi:999"])["bmi"].isna().all()
    assert read(D[:1].assign(bmi=999), as_is=["bmi"])["bmi"][1] == 999


def test_a_label_does_not_pass_for_another_through_a_float(read):
    with pytest.raises(TableError, match=r"'250.10' in row 1 .*has not seen"):
        read(D[:1].assign(icd="250.10"))


def test_the_cluster_may_be_new_or_absent(read):
    assert list(read(D[:2].assign(unit=[2, 70]))["unit"].isna()) == [False, True]
    assert pd.isna(read(D[:2].drop(columns="unit"))["unit"]).all()
