import zipfile

import numpy as np
import openpyxl
import pytest
from made_up_tables import COVARIATES, registry, settings_for

from tauforest.tables.prepare import prepare
from tauforest.tables.table import TableError

D = registry()[[*COVARIATES, "drug", "score", "grade"]].sort_values("sex", ignore_index=True)


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [list(D), *D.itertuples(index=False)]:
        book.active.append(row)
    return book


@pytest.fixture
def read(book, tmp_path):
    def read(stored=None, **changes):
        """With `stored`, each formula gets that result, as the program that saves it would do."""
        book.save(path := tmp_path / "t.xlsx")
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in parts.items():
                for empty in ("<v />", "<v/>", "<v></v>") if stored is not None else ():
                    xml = xml.replace(empty, f"<v>{stored}</v>")
                archive.writestr(name, xml)
        return prepare(settings_for(path, **changes))

    return read


@pytest.mark.parametrize("stored", [None, 0])
def test_formulas_that_were_never_calculated_stop_where_they_are_used(book, read, stored):
    for row in range(2, 62):
        book.active[f"A{row}"] = "=50+1"
    with pytest.raises(TableError, match="'age' has 60 formulas without a stored result"):
        read(stored)
    assert list(read(stored, exclude=["age"]).X) == ["bmi", "sex"]
    assert list(read(stored=51).X["age"]) == [51] * 60 + list(D["age"][60:])


@pytest.mark.parametrize(("cell", "name"), [("B5", "bmi"), ("C5", "sex")])
def test_formula_errors_stop_until_they_are_declared_missing(book, read, cell, name):
    book.active[cell] = "#DIV/0!"
    with pytest.raises(TableError, match=f"'{name}' has 1 formula errors: '#DIV/0!' in row 4"):
        read()
    assert list(read(missing=[f"{name}:#DIV/0!"]).X[name].isna()) == list(D.index == 3)


def saved_with(book, path, rewrite):
    """The workbook, with the name and the XML of each part passed through `rewrite`."""
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = [rewrite(name, archive.read(name).decode()) for name in archive.namelist()]
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts:
            archive.writestr(name, xml)
    return path


EXPORTED_WITH = {
    "parts at the root": lambda name, xml: (name.replace("xl/", ""), xml.replace("xl/", "")),
    "another name": lambda *both: [text.replace("workbook.xml", "book2.xml") for text in both],
    "backslashes": lambda name, xml: (name.replace("/", "\\"), xml),
    "capitals": lambda name, xml: (name.replace("sheet1", "Sheet1"), xml),
}


@pytest.mark.parametrize("form", EXPORTED_WITH)
def test_workbooks_as_export_tools_lay_them_out(book, form, tmp_path):
    path = saved_with(book, tmp_path / "t.xlsx", EXPORTED_WITH[form])
    assert list(prepare(settings_for(path)).y) == list(D["score"])
    book.active["A2"] = "=50+1"
    with pytest.raises(TableError, match="1 formulas without a stored result"):
        prepare(settings_for(saved_with(book, path, EXPORTED_WITH[form])))


def test_a_zip_archive_may_give_a_part_two_different_times(book, tmp_path):
    book.save(path := tmp_path / "t.xlsx")
    content = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            content[part.header_offset + 10] ^= 1  # the time in the part's own header
    path.write_bytes(content)
    assert list(prepare(settings_for(path)).y) == list(D["score"])


@pytest.mark.parametrize("marks", [",.", ".,"])
def test_numbers_that_are_stored_as_text_show_their_decimal_mark(book, read, marks):
    for cell in book.active["B"][1:]:
        cell.value = f"{cell.value * 1000 + 0.5:,.1f}".translate(str.maketrans(",.", marks))
    cohort = read()
    np.testing.assert_allclose(cohort.X["bmi"], D["bmi"] * 1000 + 0.5)
    assert list(cohort.y) == list(D["score"])


def test_failed_lookups_are_missing_and_counted(book, read):
    book.active["B5"] = "#N/A"
    assert "1 cells of 'bmi' hold #N/A, and count as missing." in read().about.notes


def test_merged_cells_give_their_value_to_every_row(book, read):
    last_woman = 1 + np.sum(D["sex"] == "female")
    book.active.merge_cells(f"C2:C{last_woman}")
    book.active.merge_cells(f"C{last_woman + 1}:C{len(D) + 1}")
    cohort = read()
    assert list(cohort.X["sex"]) == list(D["sex"]) and "2 merged cells" in cohort.about.notes[0]


def test_a_stray_cell_is_never_loaded_with_all_the_empty_ones_before_it(book, read):
    book.create_sheet("Notes")["XFD1048576"] = " "
    book.active["H3000"] = " "
    assert list(read().y) == list(D["score"])
    book.active["BH1048576"] = " "
    with pytest.raises(
        TableError, match="'Sheet' is nearly empty, but reaches as far as BH1048576"
    ):
        read()
