"""Fresh fits and analyses give the recorded answers, so that no result changes unnoticed.

After a deliberate change, record them again: PYTHONPATH=tests/support python this_file

The default's Markov chains run in single precision, so on another kind of processor they can take
another path. There, each estimate has to lie within its recorded interval, which must keep its
width. `tests/storage/test_format_2.py` checks every digit after the fit on any processor.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from golden_designs import CASES, answers, fitted
from golden_folders import ANALYSES, analysed, leaves
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RECORD = Path(__file__).with_name("answers.json")
REPORTS = RECORD.with_name("reports.json")
PROCESSOR = RECORD.with_name("processor.txt")
LIMITS = "estimate", "lower", "upper"
#: Their groups, or their rule, are chosen by the chains too.
SORTED = "benefit_groups", "risk_groups", "ranking", "rule", "model_checks", "sensitivity"


def processor():
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    return " ".join([get_host_cpu_name(), *sorted(kernels)]) + "\n"


def assert_near(given, recorded, question):
    """Both are estimates, lower limits and upper limits."""
    (estimate, lower, upper), (before, low, high) = np.array([given, recorded], float)
    known = np.isfinite(high - low) & (high > low) & (upper > lower)
    reach = 1 if any(word in question for word in SORTED) else 0.5
    assert (np.abs(estimate - before) <= reach * (high - low))[known].all(), question
    if known.any():
        assert 0.5 < np.sum((upper - lower)[known]) / np.sum((high - low)[known]) < 2, question


@pytest.mark.parametrize("name", CASES)
def test_a_fresh_fit_gives_the_recorded_answers(name):
    given, recorded = answers(fitted(name), name), json.loads(RECORD.read_text())[name]
    assert list(given) == list(recorded)
    has_own_forest = name.startswith(("predmob", "naive", "robinson", "gao"))
    for question, columns in recorded.items():
        answer = given[question]
        assert (answer is None) == (columns is None), question
        exact = list(columns or [])
        if processor() != PROCESSOR.read_text():
            if set(LIMITS) <= set(exact):
                assert_near(*([t[key] for key in LIMITS] for t in (answer, columns)), question)
            exact = exact[: has_own_forest and question in ("predict", "oob_effect")]
        for column in exact:
            np.testing.assert_allclose(
                answer[column], columns[column], 1e-5, 1e-8, err_msg=question
            )


def report(name, folder):
    """All numbers and sentences of summary.json."""
    values = leaves(analysed(name, folder).summary)
    return {k: float(f"{v:.9g}") if isinstance(v, float) else v for k, v in values.items()}


@pytest.mark.parametrize("name", ANALYSES)
def test_a_fresh_analysis_gives_the_recorded_report(name, tmp_path, without_figures):
    given, recorded = report(name, tmp_path / "out"), json.loads(REPORTS.read_text())[name]
    if processor() == PROCESSOR.read_text():
        numbers = {path: value for path, value in recorded.items() if isinstance(value, float)}
        assert {path: given.get(path) for path in numbers} == pytest.approx(numbers, 1e-5, 1e-8)
        assert given | numbers == recorded
        return
    stems = [path.removesuffix("lower") for path in recorded if path.endswith("/lower")]
    shared = [stem for stem in stems if all(given.get(stem + key) is not None for key in LIMITS)]
    assert len(shared) > len(stems) / 2  # the subgroups' covariates can differ
    for stem in shared:
        assert_near(*([[t[stem + key]] for key in LIMITS] for t in (given, recorded)), stem)


def record(path, cases):
    """With a line for each answer, so that a change is easy to read."""
    parts = []
    for name, values in cases.items():
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items()]
        parts.append(f' "{name}": {{\n' + ",\n".join(lines) + "\n }")
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    record(RECORD, {case: answers(fitted(case), case) for case in CASES})
    with tempfile.TemporaryDirectory() as scratch:
        record(REPORTS, {case: report(case, Path(scratch, case)) for case in ANALYSES})
    PROCESSOR.write_text(processor())
