import re
import runpy
from pathlib import Path

import pytest


def test_the_reference_pages_example(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    names = runpy.run_path("example.py")
    groups = names["forest"].subgroup_effects(names["X"].sex)
    assert groups.estimate.to_dict() == pytest.approx({"f": 0.8, "m": 0}, abs=0.2)
