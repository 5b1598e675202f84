from pathlib import Path

import pytest

from tauforest.studies.markers import gbsg2


@pytest.fixture(scope="session")
def trial():
    return gbsg2.read_gbsg2(Path(__file__).parents[2] / "workflow/resources/gbsg2/gbsg2.csv")


@pytest.fixture(scope="session")
def analysed(trial):
    """The 623 patients whose state at two years is known, with it as `y`."""
    _, patients, y = gbsg2.two_year_endpoint(trial)
    return patients.assign(y=y.astype(float))
