import os

import pytest

from tauforest.files import atomic, write_text


def test_failed_write_keeps_the_old_file_and_leaves_no_litter(tmp_path):
    path = tmp_path / "table.csv"
    write_text(path, "old")
    with pytest.raises(RuntimeError), atomic(path) as partial:
        partial.write_text("half")
        raise RuntimeError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_read_only_file_is_named_and_kept(tmp_path):
    path = tmp_path / "table.csv"
    write_text(path, "old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("permissions do not bind root")
    with pytest.raises(PermissionError, match=r"table\.csv is read-only"):
        write_text(path, "new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_an_open_file_is_named_unless_it_is_soon_closed(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    write_text(path, "old")
    with open(path, "rb") as held:
        with pytest.raises(PermissionError, match=r"table\.csv is open in another program"):
            write_text(path, "new")
        assert path.read_text() == "old"
        assert list(tmp_path.iterdir()) == [path]
        monkeypatch.setattr("time.sleep", lambda _: held.close())
        write_text(path, "new")
    assert path.read_text() == "new"
