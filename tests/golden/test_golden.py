"""Fresh fits give the recorded answers, so that no result changes unnoticed.

After a deliberate change, record them again: PYTHONPATH=tests/support python this_file
"""

import json
from pathlib import Path

import numpy as np
import pytest
from golden import CASES, answers, fitted

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RECORD = Path(__file__).with_name("answers.json")


@pytest.mark.parametrize("name", CASES)
def test_a_fresh_fit_gives_the_recorded_answers(name):
    found = answers(fitted(name))
    for question, expected in json.loads(RECORD.read_text())[name].items():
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
