"""Runs the manual's code blocks as they are written: `make test-docs`.

It takes minutes, so its name keeps it out of `make test`. Each page runs in a folder of its own,
which has the workflow, and made-up tables under the names that stand for the reader's files.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import made_up_tables as tables
import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", ROOT / "config/README.md", *ROOT.glob("docs/**/*.md")])
#: Blocks that take hours, install or download, or need a cluster, restricted data or a crashed run.
NOT_RUN = r"\bmake\b|paper\.yaml|pip install|micromamba|apt-get|\.rda|--unlock|own_setups"
#: Pages that go on with the files of another.
AFTER = {"new-patients.md": "own-data.md"}


def blocks(page):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [(language, text) for language, text in found if not re.search(NOT_RUN, text)]


def write_the_readers_files(folder):
    columns = [*tables.COVARIATES, "days", "died"]
    for name, seed in (("registry.xlsx", 0), ("second.csv", 1), ("new.csv", 2)):
        table = tables.registry(400, seed)
        arm = table["drug"].map({0: "Placebo", 1: "Drug"})
        table = table[columns].assign(arm=arm, relapse=table["cured"])
        (table.to_excel if name.endswith("xlsx") else table.to_csv)(folder / name, index=False)
    causes = tables.two_causes()[0].rename(columns={"days": "months"})
    causes.loc[causes["status"].eq("death") & (causes.index % 3 == 0), "status"] = "transplant"
    for name, table in {
        "arms.csv": tables.three_arms().rename(columns={"drug": "therapy"})[[*columns, "therapy"]],
        "doses.csv": tables.dosed()[[*tables.COVARIATES, "mg", "cured"]],
        "cohort.csv": causes,
        "long.csv": tables.imputed(tables.registry(400)[[*columns, "drug"]]),
    }.items():
        table.to_csv(folder / name, index=False)
    shutil.copy(ROOT / "tests/format-1/forest.tauforest", folder / "old.tauforest")
    own = (ROOT / "config/own-data.yaml").read_text()
    (folder / "my-analyses.yaml").write_text(own.replace("file: ", f"file: {ROOT}/"))


WITH_CODE = [page for page in PAGES if dict(blocks(page)).keys() & {"sh", "python", "yaml"}]


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_s_blocks_run(page, tmp_path):
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name in ("docs", "src"):
        (tmp_path / name).symlink_to(ROOT / name)
    write_the_readers_files(tmp_path)
    earlier = blocks(page.with_name(AFTER[page.name]))[:1] if page.name in AFTER else []
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, text in earlier + blocks(page):
        if language in ("csv", "yaml"):
            (tmp_path / f"new.{language}").write_text(text)
        command = {
            "sh": ["sh", "-ec", text],
            "python": [sys.executable, "-c", text],
            "yaml": ["snakemake", "--cores", "2", "--configfile", "new.yaml"],
        }.get(language)
        if command:
            subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
