"""Fresh fits give the recorded answers, so that no result changes unnoticed.

After a deliberate change, record them again: PYTHONPATH=tests/support python this_file

The default's Markov chains run in single precision, so on another kind of processor they can take
another path. There, their answers only have to be near the recorded ones.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from golden import CASES, answers, fitted
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RECORD = Path(__file__).with_name("answers.json")
PROCESSOR = RECORD.with_name("processor.txt")


def processor():
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    return " ".join([get_host_cpu_name(), *sorted(kernels)]) + "\n"


@pytest.mark.parametrize("name", CASES)
def test_a_fresh_fit_gives_the_recorded_answers(name):
    found = answers(fitted(name))
    recorded = json.loads(RECORD.read_text())[name]
    if processor() != PROCESSOR.read_text():
        if "average_effect" in recorded:
            estimate, se, *_ = recorded["average_effect"]
            assert found["average_effect"][:2] == pytest.approx([estimate, se], abs=0.5 * se)
        has_own_forest = "predmob" in name or "method" in CASES[name][1]
        recorded = {key: recorded[key] for key in ("predict", "oob_effect") if has_own_forest}
    for question, expected in recorded.items():
        if expected is None:
            assert found[question] is None
        else:
            np.testing.assert_allclose(found[question], expected, 1e-5, 1e-8, err_msg=question)


if __name__ == "__main__":
    cases = []
    for case in CASES:
        lines = [f'  "{key}": {json.dumps(value)}' for key, value in answers(fitted(case)).items()]
        cases.append(f' "{case}": {{\n' + ",\n".join(lines) + "\n }")
    RECORD.write_text("{\n" + ",\n".join(cases) + "\n}\n")
    PROCESSOR.write_text(processor())
