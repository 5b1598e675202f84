import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_tables import registry, settings_for

from tauforest.tables import cells, table
from tauforest.tables.prepare import prepare
from tauforest.tables.read import read_table
from tauforest.tables.table import TableError

FILES = Path(__file__).parent / "files"
CLEAN = registry()[["age", "bmi", "sex", "drug", "score"]].replace({"male": "männlich"})
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


def assert_reads_as_clean(path, **changes):
    cohort = prepare(settings_for(path, **changes))
    np.testing.assert_allclose(cohort.X[["age", "bmi"]], CLEAN[["age", "bmi"]], rtol=1e-14)
    np.testing.assert_allclose(cohort.y, CLEAN["score"], rtol=1e-14)
    assert list(cohort.X["sex"]) == list(CLEAN["sex"])
    assert list(cohort.treatment) == list(CLEAN["drug"])
    assert list(cohort.rows.index) == list(range(1, len(CLEAN) + 1))


SAVED_AS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=",").encode(),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=",").encode(),
    "tabs in UTF-16": TEXT.replace(",", "\t").encode("utf-16"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "sep line": ("sep=;\n" + TEXT.replace(",", ";")).encode(),
    "titles": f"Extract 7,,,,\nMade by,us\n\n{TEXT}".encode(),
    "two-row header": f"Patient,Patient,Patient,Care,Care\n{TEXT}".encode(),
    "units": f"{HEADER}\nyears,kg/m2,,0/1,points\n{BODY}".encode(),
    "labels and units": f"{HEADER}\nAge,BMI,Sex,Drug,Score\n[a],[kg/m2],-,-,-\n{BODY}".encode(),
    "empty rows": TEXT.replace("\n", "\n\n,,,,\n", 3).encode(),
    "trailing separators": f"{HEADER}\n{BODY}".replace("\n", ",\n").encode(),
    "trailing separators below the header": (f"{HEADER}\n" + BODY.replace("\n", ",\n")).encode(),
    "spaces": TEXT.replace(",", " , ").encode(),
    "spaces as separators": TEXT.replace(",", " ").encode(),
    "spaces and decimal commas": CLEAN.to_csv(index=False, sep=" ", decimal=",").encode(),
    "spaces and quotes": CLEAN.assign(remark="a, b c").to_csv(index=False, sep=" ").encode(),
    "aligned columns": CLEAN.astype(str).to_string(index=False).replace("\n", "  \r\n").encode(),
    "a title that names columns": f"score by drug and age\n{TEXT}".encode(),
    "total": f"{TEXT}Total,3100,,61,40.5\n".encode(),
    "row names": CLEAN.to_csv().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_as_people_save_it_reads_as_the_clean_file(form, tmp_path):
    (tmp_path / "t.CSV").write_bytes(SAVED_AS[form])
    assert_reads_as_clean(tmp_path / "t.CSV", covariates=[])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("bmi", "age"), "duplicate names: 'age'"),
        (TEXT + "50,22,1,male,1,0.5\n", "line 122 has 6"),
        (TEXT + "50,22.1\n", "line 122 has 2"),
        (TEXT + '50,22.1,"male,1,0.5\n', "line 122 has a stray or unclosed quotation mark"),
        (CLEAN.to_csv(index_label=False), "has 5 names, but the rows have 6 cells"),
        (TEXT.replace(",", " ").replace("\n", " \n") + "50  male 1 0.5 \n", "line 122 has 4"),
        (HEADER, "no rows of data"),
        ("\n\n", "empty"),
        (TEXT + "\0", "NUL character on line 122"),
    ],
    ids=range(9),
)
def test_broken_text_is_refused_with_its_cause(content, message, tmp_path):
    (tmp_path / "t.csv").write_text(content, encoding="utf-8")
    with pytest.raises(TableError, match=message):
        prepare(settings_for(tmp_path / "t.csv"))


@pytest.mark.parametrize("first", ["ND,ND,female,?,ND", "<18,<15,other,,", "ND,ND,other,1,ND"])
def test_a_first_patient_with_odd_cells_is_not_taken_for_units(first, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"{HEADER}\n{first}\n{BODY}", encoding="utf-8")
    assert list(read_table(path).frame.loc[1]) == first.split(",")


def test_spaces_inside_a_lone_column_separate_nothing(tmp_path):
    (path := tmp_path / "t.csv").write_text("stage\nStage I\nStage II\nStage I\n")
    assert list(read_table(path, ["stage"]).frame["stage"]) == ["Stage I", "Stage II", "Stage I"]


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "t.csv").write_bytes("town,n\nŁódź,1\n".encode("cp1250"))
    assert read_table(tmp_path / "t.csv", encoding="cp1250").frame["town"][1] == "Łódź"


def read_numbers(path, name, **options):
    read = read_table(path, [name], **options)
    return list(cells.numbers(read, cells.tidy(read, name)))


def test_a_mark_that_may_separate_thousands_is_never_guessed(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a;b\n1.234;1\n987;2\n")
    with pytest.raises(TableError, match=r"'1.234' in row 1 .*--decimal"):
        read_numbers(path, "a")
    assert read_numbers(path, "a", decimal=",") == [1234, 987]
    assert read_numbers(path, "a", decimal=".") == [1.234, 987]
    path.write_text("a;b\n1.234;2,1\n987;2\n")
    assert read_numbers(path, "a") == [1234, 987]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,b\n1.737,"1,3"\n1.090,"2,3"\n', [1.737, 1.09]),
        ('a,b\n"1,234",26.1\n987,30.5\n', [1234, 987]),
        ('a,b\n"1,234",1\n"2,000.5",2\n9.5,3\n', [1234, 2000.5, 9.5]),
        ("a;b\n1.737;1,3\n1.090;2,3\n", None),
        ("a;b;c\n1.737;26,1;0.5\n1.090;30,5;1\n", None),
        ('a,b\n"1,234",1\n1.55,2\n', None),
        ('a,b\n"1,3",1\n"2,3",2\n', None),
    ],
)
def test_numbers_are_read_as_typed_or_not_at_all(text, expected, tmp_path):
    (path := tmp_path / "t.csv").write_text(text)
    if expected:
        assert read_numbers(path, "a") == expected
    else:
        with pytest.raises(TableError, match="decimal mark is unclear"):
            read_numbers(path, "a")


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    values=st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=6),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,", "|."]),
)
def test_any_numbers_come_back_exactly(values, marks, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    frame = pd.DataFrame({"a": values, "b": 0.5})
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=False)
    assert read_numbers(path, "a") == values


def test_a_workbook_s_table_is_found_among_sheets_and_titles(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"read me": ["made up"]}).to_excel(book, sheet_name="About")
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
    assert_reads_as_clean(tmp_path / "t.xlsx")
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        CLEAN[:50].to_excel(book, sheet_name="Old", index=False)
    with pytest.raises(TableError, match=r"'Data', 'Old'.*--sheet"):
        prepare(settings_for(tmp_path / "t.xlsx"))
    assert_reads_as_clean(tmp_path / "t.xlsx", sheet="Data")


def test_a_workbook_s_numbers_are_certain_and_its_text_is_not(tmp_path):
    path = tmp_path / "t.xlsx"
    pd.DataFrame({"number": [1.234], "text": ["1.234"]}).to_excel(path, index=False)
    assert read_numbers(path, "number") == read_numbers(path, "number", decimal=",") == [1.234]
    assert read_numbers(path, "text", decimal=",") == [1234]
    with pytest.raises(TableError, match="--decimal"):
        read_numbers(path, "text")


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("parquet", pd.DataFrame.to_parquet),
        ("sav", pyreadstat.write_sav),
        ("dta", pyreadstat.write_dta),
        ("xpt", pyreadstat.write_xport),  # its zeros must be exact, or drug is not 0/1
    ],
)
def test_binary_formats_read_as_the_clean_file(suffix, write, tmp_path):
    write(CLEAN, tmp_path / f"t.{suffix}")
    assert_reads_as_clean(tmp_path / f"t.{suffix}")


def test_spss_labels_keep_their_codes_order_and_declared_missing_values(tmp_path):
    frame = registry().assign(
        grade=lambda d: d["grade"].map({"low": 1, "medium": 2, "high": 3}),
        drug=lambda d: 2 - d["drug"],
        sex=lambda d: d["sex"].map({"male": 1, "female": 2}),
    )
    frame.loc[0, ["grade", "age"]], frame.loc[1, "age"] = [9, 50], 999
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels={
            "grade": {1: "low", 2: "medium", 3: "high", 9: "refused"},
            "drug": {1: "Drug", 2: "Placebo"},
            "sex": {1: "male", 2: "female"},
        },
        missing_ranges={"grade": [9], "age": [999]},
    )
    for treated in ("Drug", "1"):
        cohort = prepare(
            settings_for(tmp_path / "t.sav", family="ordinal", outcome="grade", treated=treated)
        )
        assert list(cohort.y.cat.categories) == ["low", "medium", "high"]
        assert list(cohort.y) == list(registry()["grade"][1:])
        assert list(cohort.treatment) == list(registry()["drug"][1:])
        assert list(cohort.X["sex"]) == list(registry()["sex"][1:])
        assert np.isnan(cohort.X["age"][2])


@pytest.mark.parametrize("name", ["made-up.rda", "made-up.rds"])
def test_files_that_r_wrote_keep_their_types(name):
    read = read_table(FILES / name, ["dose"])
    column = {name: cells.tidy(read, name) for name in read.frame}
    np.testing.assert_array_equal(column["dose"], [0, 1.5, np.nan])
    np.testing.assert_array_equal(column["n"], [1, np.nan, 3])
    assert list(column["pain"].cat.codes) == [0, 2, 1] and column["pain"].cat.ordered
    assert list(column["town"].fillna("?")) == ["Köln", "?", "Paris"]
    assert list(column["ok"].fillna("?")) == ["true", "?", "false"]
    assert column["day"][3] == pd.Timestamp("2021-03-04")


@pytest.mark.parametrize("name", ["made-up.rda", "made-up.rds"])
def test_r_files_may_be_compressed_with_zstd(name, tmp_path):
    content = gzip.decompress((FILES / name).read_bytes())
    (tmp_path / name).write_bytes(pyarrow.compress(content, "zstd", asbytes=True))
    expected = read_table(FILES / name, ["dose"]).frame
    pd.testing.assert_frame_equal(read_table(tmp_path / name, ["dose"]).frame, expected)


def test_r_s_classes_are_read_from_a_workspace_with_a_model():
    read = read_table(FILES / "classes.RData", ["dose"])
    column = {name: cells.tidy(read, name) for name in read.frame}
    np.testing.assert_array_equal(column["scaled"], [-1, 0, 0, 1])
    np.testing.assert_array_equal(column["count"], [5, np.nan, 2, 0])
    np.testing.assert_array_equal(column["score"], [12, np.nan, np.nan, 9])
    assert list(column["group"].cat.codes) == [0, -1, 1, 0]
    assert pd.isna(column["day"][1]) and column["day"][2] == pd.Timestamp("2021-03-04")
    sex = cells.covariate(read, column["sex"], column["sex"])
    assert list(sex.dropna()) == ["Woman", "Man", "Woman"]
    assert read.column_labels == {"sex": "Sex at birth"}
    assert list(read.unreadable) == ["surv", "nested"]


def test_a_column_that_cannot_be_read_stops_only_if_it_is_named(tmp_path):
    CLEAN.assign(codes=[[1, 2]] * len(CLEAN)).to_parquet(path := tmp_path / "t.parquet")
    assert list(prepare(settings_for(path, covariates=[])).about.unused_columns) == ["codes"]
    assert_reads_as_clean(path, exclude=["codes"])
    with pytest.raises(TableError, match="cannot read the column 'codes'"):
        prepare(settings_for(path, outcome="codes"))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "sas7bdat", "xpt", "rda"])
def test_a_file_of_another_kind_is_named(suffix, tmp_path):
    (tmp_path / f"t.{suffix}").write_text(TEXT, encoding="utf-8")
    with pytest.raises(TableError, match=re.escape(f"cannot be read as a .{suffix} file")):
        read_table(tmp_path / f"t.{suffix}")


@pytest.mark.parametrize(("limit", "what"), [("MAX_ROWS", "rows"), ("MAX_COLUMNS", "columns")])
def test_tables_past_the_limits_are_refused(limit, what, tmp_path, monkeypatch):
    monkeypatch.setattr(table, limit, 4)
    (tmp_path / "t.csv").write_text(TEXT, encoding="utf-8")
    with pytest.raises(TableError, match=f"more than 4 {what}"):
        read_table(tmp_path / "t.csv")
