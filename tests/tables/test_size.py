import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from tauforest.tables.size import cells_in

# Such a table compresses to next to nothing.
ZEROS = pd.DataFrame(np.zeros((400, 10))).add_prefix("x")
WRITERS = {
    "csv": lambda path: ZEROS.to_csv(path, index=False),
    "tsv": lambda path: ZEROS.to_csv(path, sep="\t", index=False, float_format="%.30f"),
    "parquet": ZEROS.to_parquet,
    "zsav": lambda path: pyreadstat.write_sav(ZEROS, path, compress=True),
    "xpt": lambda path: pyreadstat.write_xport(ZEROS, path),
    "xlsx": lambda path: ZEROS.to_excel(path, index=False),
    "rds": lambda path: rdata.write_rds(path, ZEROS, compression="gzip"),
    "xz.rds": lambda path: rdata.write_rds(path, ZEROS, compression="xz"),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_count_follows_the_cells_and_not_the_bytes(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"table.{suffix}")
    assert ZEROS.size <= cells_in(path) <= 2.5 * ZEROS.size


def test_a_damaged_file_is_left_to_its_reader(tmp_path):
    (path := tmp_path / "table.parquet").write_text("no table")
    assert cells_in(path) == 0
