"""Reading an event column with competing events."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_tables import COMPETING, COVARIATES, cohort_of, settings_for, two_causes

from tauforest.families.causes import MAX_CAUSES
from tauforest.tables.causes import LEAST_EVENTS, LEAST_PER_ARM, modelled
from tauforest.tables.cohort import Cohort
from tauforest.tables.prepare import prepare
from tauforest.tables.table import TableError

D = two_causes(300)[0]
CODES = D["status"].map({"well": 0, "relapse": 1, "death": 2})


@pytest.fixture
def read(tmp_path):
    return lambda frame, **changes: cohort_of(frame, tmp_path, **COMPETING | changes)


def assert_read_as_made(cohort):
    relapse, (death,) = (study := cohort.study("cox")).outcome, study.competing
    assert list(relapse.cause + 2 * death.cause) == list(CODES)
    assert list(cohort.y["event"]) == list(CODES == 1)
    assert list(relapse.values) == list(D["days"])


@pytest.mark.parametrize(
    ("codes", "named"),
    [
        (["well", "relapse", "death"], {}),
        ([0, 1, 2], {"event_value": None, "competing": [2]}),
        ([0, 2, 1], {"event_value": 2, "competing": ["1"]}),
        ([1, 0, 9], {"event_value": 0, "competing": [9]}),
    ],
)
def test_text_and_numeric_codes(read, tmp_path, codes, named):
    read(D.assign(status=np.array(codes)[CODES]), **named).save(tmp_path / "cohort.parquet")
    cohort = Cohort.load(tmp_path / "cohort.parquet")
    assert_read_as_made(cohort)
    assert cohort.about.censored == [str(codes[0])] and not cohort.about.has_competing_events


@pytest.mark.parametrize("competing", ["death", 2])
def test_a_labelled_file_by_label_or_by_code(tmp_path, competing):
    file, names = tmp_path / "table.sav", {0: "well", 1: "relapse", 2: "death"}
    pyreadstat.write_sav(D.assign(status=CODES), file, variable_value_labels={"status": names})
    cohort = prepare(settings_for(file, **COMPETING | {"competing": [competing]}))
    assert_read_as_made(cohort)
    assert cohort.about.competing == ["death"]


def test_dates(read):
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(D.index * 3, "D")
    frame = D.assign(began=start, days=start + pd.to_timedelta(D["days"], "D"))
    assert_read_as_made(read(frame, start="began"))


def test_the_end_of_follow_up_censors_competing_events_too(read):
    assert list(read(D, censor_at=300).used["event"]) == list(CODES * (D["days"] < 300))


def test_a_table_needs_no_censored_row(read):
    frame = D[D["status"] != "well"]
    assert read(frame).study("cox").competing[0].cause.sum() == (CODES == 2).sum()


def test_a_rare_cause_may_lie_outside_the_chosen_rows(read):
    frame = D.assign(status=D["status"].mask(D["age"] == D["age"].max(), "transplant"))
    cohort = read(frame, competing=["transplant", "death"], where=["age < 80"])
    assert cohort.about.competing == ["death"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"competing": ["death", "detah"]}, "never has the value 'detah'"),
        ({"competing": ["death", "relapse"]}, "both name 'relapse'"),
        ({"competing": ["well"]}, "also has 'death', which would count as censored"),
        ({"competing": ["well", "death", "relapse"], "event_value": None}, "names every value"),
        ({"event_value": None}, "Say which mean the event"),
        ({"competing": [], "event_value": None}, "if --competing names them"),
        ({"family": "weibull", "cutoff": "age"}, "--competing with right truncation"),
        ({"family": "binomial", "outcome": "status", "time": None, "event": None}, "not apply"),
    ],
)
def test_refusals(read, changes, message):
    with pytest.raises(TableError, match=message):
        read(D, **changes)


def test_a_forgotten_cause_of_death_is_refused_unless_vouched_for(read):
    frame = D.assign(status=D["status"].mask(D.index < 3, "dead - other non-ca"))
    with pytest.raises(TableError, match="'dead - other non-ca', which would count as censored"):
        read(frame)
    assert read(frame, as_is=["status"]).about.censored == ["dead - other non-ca", "well"]


def test_times_that_are_missing_after_a_competing_event_are_refused(read):
    with pytest.raises(TableError, match="missing in 100% of the rows with a competing event"):
        read(D.assign(days=D["days"].mask(CODES == 2)))


@pytest.mark.parametrize("copied", [CODES == 2, CODES > 0])
def test_a_covariate_that_copies_a_competing_event_is_refused(read, copied):
    with pytest.raises(TableError, match="'later'"):
        read(D.assign(later=1 * copied), covariates=[*COVARIATES, "later"])


@pytest.mark.parametrize("seed", range(30))
def test_every_cause_has_one_model_and_every_model_enough_events(seed):
    rng = np.random.default_rng(seed)
    n, shares = rng.integers(30, 3000), rng.dirichlet(np.full(rng.integers(3, 18), 2.0))
    events = pd.Series(rng.choice(shares.size, n, p=shares))
    arms = pd.Series(rng.integers(rng.integers(2, 5), size=n))
    groups = modelled(events, arms)
    assert sorted(code for codes in groups for code in codes) == sorted(set(events) - {0, 1})
    assert len(groups) < MAX_CAUSES and all(len(codes) == 1 for codes in groups[:-1])
    for codes in groups if len(groups) > 1 else []:
        by_arm = events.isin(codes).groupby(arms).sum()
        assert by_arm.sum() >= LEAST_EVENTS and by_arm.min() >= LEAST_PER_ARM


def test_only_the_rare_causes_are_joined():
    events = pd.Series(np.repeat([0, 1, 2, 3, 4, 5], [50, 50, 12, 30, 10, 40]))
    assert modelled(events, pd.Series(events.index % 2)) == [[5], [3], [2, 4]]
