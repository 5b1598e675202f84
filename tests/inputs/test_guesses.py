"""A guess about a column may stop a run, but loses no covariate that matters.

Every table is read twice, by the command's `prepare` and by the library's `Study.read`, and both
must decide alike.
"""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_tables import COVARIATES, registry
from scipy.special import expit

from tauforest import ModelForest, PredMOB
from tauforest.errors import InputError
from tauforest.inputs.associations import imbalanced
from tauforest.inputs.codes import why_labels
from tauforest.inputs.covariates import Variable
from tauforest.inputs.leaks import revealing_outcome
from tauforest.inputs.study import Study
from tauforest.tables.prepare import prepare
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

pytestmark = pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
N = 600
STOP = "stop"


def by_command(table, propensity=None, as_is=()):
    roles = {"family": "normal", "outcome": "y"}
    if "event" in table:
        roles = {"family": "cox", "time": "time", "event": "event"}
    roles |= {"dose": "mg"} if "mg" in table else {"treatment": "drug"}
    chosen = Settings(file="", propensity=propensity, as_is=list(as_is), **roles)
    return prepare(chosen, table).study(roles["family"])


def by_library(table, propensity=None, as_is=()):
    y, family = (table[["time", "event"]], "cox") if "event" in table else (table["y"], "normal")
    X = table.drop(columns=["drug", "mg", "y", "time", "event"], errors="ignore")
    X.attrs["as_is"] = list(as_is)
    given = {"treatment": table.get("drug"), "dose": table.get("mg"), "propensity": propensity}
    return Study.read(X, y, **given, family=family)


def fate(table, **options):
    """What becomes of the column "new", or of the last one: "kept", "left out" or STOP."""
    name, fates = table.columns[-1], set()
    for read in (by_command, by_library):
        try:
            fates.add("kept" if name in read(table, **options).encoding.names else "left out")
        except (InputError, TableError) as error:
            assert repr(name) in str(error)
            fates.add(STOP)
    (agreed,) = fates
    return agreed


def confounded(seed=0, on_drug=1.0, on_y=1.0):
    """A table in which the drug does nothing, and the hidden quantity that confounds it."""
    rng = np.random.default_rng([seed, 2])
    hidden = pd.Series(rng.normal(size=N))
    drug, y = rng.binomial(1, expit(on_drug * hidden)), on_y * hidden + rng.normal(size=N)
    return registry(N, seed)[COVARIATES].assign(drug=drug, y=y.round(2)), hidden


def as_dates(hidden):
    return pd.Timestamp("2015-01-01") + pd.to_timedelta((500 * hidden).round(), "D")


DISGUISES = {
    "rank": lambda hidden: hidden.rank().astype(int),
    "rank_as_float": lambda hidden: hidden.rank(),
    "admitted": as_dates,
    "seen": lambda hidden: as_dates(hidden).dt.strftime("%d/%m/%Y"),
    "visit_date": lambda hidden: (42_000 + 500 * hidden).round(),
    "notes": lambda hidden: np.where(hidden > 0.3, "smokes", None),
    "pressure": lambda h: [f"{130 + 15 * v:.0f}/{60 + k % 40}" for k, v in h.items()],
}


def test_a_confounder_by_which_the_table_is_sorted_is_adjusted_for():
    table, hidden = confounded()
    table["income"] = (40_000 * np.exp(hidden / 2)).astype(int)
    table = table.drop_duplicates("income").sort_values("income")
    assert fate(table) == "kept"
    effect = ModelForest(n_estimators=20).fit_study(by_command(table)).average_effect()
    assert abs(effect.estimate) < 0.25  # it is 0.8 without the income


@pytest.mark.parametrize("name", ["index", "study"])
def test_a_measurement_is_no_id_for_its_name(name):
    table, hidden = confounded()
    table[name] = (100 + 25 * hidden).round().astype(int)
    for study in (by_command(table), by_library(table)):
        assert study.encoding.names[-1] == name and study.encoding.levels[-1] is None
        assert study.n_clusters == N


@pytest.mark.parametrize("name", DISGUISES)
def test_a_confounder_that_looks_like_none_stops_the_run(name):
    table, hidden = confounded()
    assert fate(table.assign(**{name: DISGUISES[name](hidden)})) == STOP
    table, hidden = confounded(on_y=0)
    assert fate(table.assign(**{name: DISGUISES[name](hidden)})) == "left out"


def test_a_rank_that_changes_the_effect_stops_the_run_until_it_is_vouched_for():
    table, hidden = confounded(on_drug=0, on_y=0)
    table = table.assign(y=table["y"] + (table["drug"] - 0.5) * hidden, new=hidden.rank())
    assert fate(table) == STOP and fate(table, as_is=["new"]) == "kept"


def test_a_date_that_a_covariate_stands_for_is_left_out():
    table, hidden = confounded()
    dates = as_dates(hidden)
    assert fate(table.assign(year=dates.dt.year, new=dates)) == "left out"


def test_a_date_of_entry_is_no_confounder_for_cutting_follow_up_short():
    table, hidden = confounded()
    time, end = np.random.default_rng(0).exponential(3000, N), 2000 - 500 * hidden
    table = table.drop(columns="y").assign(time=np.minimum(time, end), event=1 * (time < end))
    assert fate(table.assign(new=as_dates(hidden))) == "left out"


@pytest.mark.parametrize("order", [["drug", "y"], ["y"], ["age"], ["sex", "bmi"]])
def test_the_row_numbers_of_a_sorted_table_are_left_out(order):
    table = registry(N).rename(columns={"score": "y"})[[*COVARIATES, "drug", "y"]]
    assert fate(table.sort_values(order).assign(new=np.arange(N))) == "left out"


@pytest.mark.parametrize(("name", "step"), [("obs", 1), ("patient_id", 7), ("rownames", 0.1)])
def test_numbers_that_are_named_as_ids_are_left_out_in_any_order(name, step):
    table = confounded()[0].sort_values(["sex", "drug", "y"])
    assert fate(table.assign(**{name: step * np.arange(N)})) == "left out"


def test_a_code_among_numbered_labels_is_a_level():
    district = np.where(np.arange(N) % 9 == 0, 99, 1 + np.arange(N) % 7)
    assert fate(confounded()[0].assign(district=district)) == "kept"
    assert fate(confounded()[0].assign(children=district)) == STOP


@pytest.mark.parametrize("name", ["subject", "chart_no", "Medical Record Number"])
def test_the_id_of_a_few_patients_with_many_rows_is_left_out(name):
    subject = np.arange(N) // 50
    assert fate(confounded()[0].assign(drug=1 * (subject < 6), **{name: subject})) == "left out"


def test_a_measurement_with_many_rounded_values_stays_a_number():
    rng = np.random.default_rng(0)
    value = rng.integers(0, 150, N)
    outcome = value / 50 + rng.normal(size=150)[value] + rng.normal(size=N)
    assert why_labels("land", 100.0 * value, [outcome], None) is None


def test_a_confounder_without_a_header_stops_the_run(tmp_path):
    table, hidden = confounded()
    table.insert(2, "", hidden)
    table.to_csv(file := tmp_path / "table.csv")
    with pytest.raises(TableError, match=r"'\(column 4\)' would be left out, as it has no name"):
        prepare(Settings(file=str(file), treatment="drug", family="normal", outcome="y"))


def test_predmob_loses_no_confounder():
    table, hidden = confounded()
    confounders = table[["age"]].assign(new=hidden.rank())
    with pytest.raises(InputError, match="'new' would be left out"):
        PredMOB().fit(table[COVARIATES], table["y"], table["drug"], confounders=confounders)


def births(seed=0):
    table = confounded(seed)[0]
    return table.assign(y=(3200 + 400 * table["y"]).round())


FUNCTIONS = {
    "flag": lambda y: 1 * (y < 2500),
    "flag with slips": lambda y: (y < 2700) ^ (y.index % 200 == 0),
    "flag with gaps": lambda y: (1.0 * (y < 2700)).mask(y.index % 5 == 0),
    "both tails": lambda y: np.where(y.between(2500, 4000), "normal", "abnormal"),
    "bands": lambda y: pd.cut(y, [0, 2500, 3000, 4000, 9000]).astype(str),
    "flag that is 1 or empty": lambda y: (y * 0 + 1).where(y < 2700),
    "kilograms": lambda y: (y / 1000).round(),
    "tenths of a kilogram": lambda y: (y / 1000).round(1),
    "distance from the usual": lambda y: (y - 3200).abs(),
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_function_of_the_outcome_stops_the_run_until_it_is_vouched_for(function):
    table = births().assign(new=lambda table: function(table["y"]))
    assert fate(table) == STOP and fate(table, as_is=["new"]) == "kept"


def test_a_flag_is_found_though_the_outcome_was_rounded_since():
    table = births()
    assert fate(table.assign(y=table["y"].round(-2), new=1 * (table["y"] < 2500))) == STOP


def test_an_outcome_that_is_a_product_of_covariates_stops_the_run():
    table = births().assign(height=np.random.default_rng(0).normal(50, 3, N).round(1))
    ratio = (table["y"] / table["height"] ** 2).round(3)
    assert fate(table.assign(new=ratio.mask(table.index % 30 == 0))) == STOP


def test_a_strong_baseline_flag_is_kept():
    table = births()
    before = table["y"] + np.random.default_rng(0).normal(0, 200, N)
    assert fate(table.assign(new=1 * (before < 2700))) == "kept"


@pytest.mark.parametrize("grams", [2500, 20_000])
@pytest.mark.parametrize("levels", [[0, 1], [0] * 19 + [1], [0, 1, 2]])
def test_a_predictor_that_sets_the_outcomes_apart_is_kept(grams, levels):
    table, kind = confounded(on_y=0)[0], np.resize(levels, N)
    assert fate(table.assign(y=(400 * table["y"] + grams * kind).round(), new=kind)) == "kept"


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_a_predictor_with_an_effect_of_four_sds_is_seldom_taken_for_a_cut(share):
    rng, flag = np.random.default_rng(0), pd.DataFrame({"new": np.arange(200) >= 200 * share})
    noises = rng.normal(size=(100, 200))
    assert (
        sum(bool(revealing_outcome(flag, {"outcome": 4 * flag["new"].values + y})) for y in noises)
        <= 5
    )
    assert sum(bool(revealing_outcome(flag, {"outcome": np.sort(y)})) for y in noises) >= 95


def test_a_score_of_the_outcome_for_each_sex_stops_the_run():
    table = births().assign(sex=np.resize(["boy", "girl"], N))
    usual = table["sex"].map({"boy": 3300, "girl": 3100})
    assert fate(table.assign(new=((table["y"] - usual) / 400).round(2))) == STOP


def test_a_flag_for_any_cost_stops_the_run():
    table = births()
    cost = table["y"].where(table.index % 3 > 0, 0)
    assert fate(table.assign(y=cost, new=1 * (cost > 0))) == STOP


def test_a_grouping_of_the_dose_stops_the_run_until_it_is_vouched_for():
    table, hidden = confounded()
    table = table.drop(columns="drug").assign(mg=50 + 10 * hidden, new=1 * (hidden > 1))
    assert fate(table) == STOP and fate(table, as_is=["new"]) == "kept"


def test_a_covariate_that_limits_the_dose_is_kept_unless_it_says_who_got_none():
    table, rng = confounded()[0].drop(columns="drug"), np.random.default_rng(0)
    ward = rng.choice(["children", "medical", "surgical"], N, p=[0.1, 0.45, 0.45])
    mg = np.where(ward == "children", rng.uniform(5, 20, N), rng.uniform(20, 80, N))
    assert fate(table.assign(mg=mg, new=ward)) == "kept"
    assert fate(table.assign(mg=mg * (ward != "children"), new=ward)) == STOP


def test_a_rare_dose_shows_no_start_of_treatment():
    table, rng = confounded()[0].drop(columns="drug"), np.random.default_rng(0)
    mg = np.append(6, rng.integers(1, 6, N - 1))
    table = table.assign(y=1 * (table["y"] > 0), mg=mg, start=rng.integers(1, 19, N))
    assert fate(table) == "kept"


def followed(**columns):
    table = registry(N).rename(columns={"days": "time", "died": "event"})
    return table[[*COVARIATES, "drug", "time", "event"]].assign(**columns)


@pytest.mark.parametrize(
    "flag", [lambda t: 1 * (t["time"] > 365), lambda t: t["event"] * (t["time"] <= 1000)]
)
def test_a_flag_for_surviving_a_while_stops_the_run(flag):
    assert fate(followed(new=flag)) == STOP


def test_a_wave_of_entry_that_sets_the_censoring_is_kept():
    wave = np.arange(N) % 2
    time, end = np.random.default_rng(0).exponential(20_000, N), 1000 + 1000 * wave
    assert fate(followed(time=np.minimum(time, end), event=1 * (time < end), new=wave)) == "kept"


@pytest.mark.parametrize("end", [1, 100])
def test_a_covariate_that_piles_up_where_follow_up_ends_is_kept(end):
    rng = np.random.default_rng(0)
    time, score = rng.exponential(3 * end, N), np.minimum(rng.integers(0, 2 * end, N), end)
    assert fate(followed(time=np.minimum(time, end), event=1 * (time < end), new=score)) == "kept"


def trial(seed=0):
    """Three in four get the drug. It raises a later count, which then raises the outcome."""
    rng = np.random.default_rng([seed, 3])
    drug = rng.binomial(1, 0.75, N)
    later = 0.7 * drug + rng.normal(size=N)
    return registry(N, seed)[COVARIATES].assign(drug=drug, y=later + rng.normal(size=N), new=later)


@pytest.mark.parametrize(
    "recorded",
    [lambda x: x, lambda x: np.where(x > 0.5, "high", "low"), lambda x: x.abs().where(x < 0.5)],
    ids=["number", "label", "gap"],
)
def test_a_later_measurement_stops_a_declared_trial(recorded):
    table = trial().assign(new=lambda table: recorded(table["new"]))
    assert fate(table, propensity=0.75) == STOP
    assert fate(table) == fate(table, propensity=0.75, as_is=["new"]) == "kept"


def test_only_one_chance_for_all_declares_a_trial():
    table = trial()
    arguments = table[["age", "new"]], table["y"], table["drug"]
    for estimator in (ModelForest(), PredMOB()):
        with pytest.raises(InputError, match=re.escape("X.attrs['as_is'] = ['new']")):
            estimator.fit(*arguments, propensity=0.75)
    assert Study.read(*arguments, propensity=np.full(N, 0.75)).n == N


def test_sound_trials_are_not_called_imbalanced():
    """With rare flags and unequal arms, and with hospitals that are randomised as wholes."""
    rng, rows = np.random.default_rng(0), np.arange(400)
    for _ in range(100):
        flags = [Variable(str(j), 1.0 * (rng.random(400) < 0.02), None) for j in range(10)]
        assert not imbalanced(flags, rng.binomial(1, 0.1, 400), np.ones(400), rows)
        case_mix = [Variable("age", rng.normal(size=20)[rows // 20], None)]
        assert not imbalanced(
            case_mix, rng.permutation(20)[rows // 20] % 2, np.ones(400), rows // 20
        )


def test_a_patients_first_row_counts_no_more_than_the_others():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(300), 2)
    unit = 1.0 + patient % 15
    jumpy = 3 * rng.normal(size=16)[unit.astype(int)] * (np.arange(600) % 2) + rng.normal(size=600)
    assert why_labels("v", unit, [jumpy], patient)
    assert why_labels("v", unit[::-1], [jumpy[::-1]], patient[::-1])


def decisions(read, table):
    with warnings.catch_warnings(action="ignore"):
        try:
            study = read(table)
        except (InputError, TableError) as error:
            return str(error)
    return study.encoding, study.n_clusters


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    strength=st.floats(0, 0.5),
    noise=st.floats(0, 0.2),
    disguise=st.sampled_from(sorted(DISGUISES)),
    key=st.sampled_from(["y", "drug", "income", "flag", "echo", "ward"]),
)
def test_the_order_of_the_rows_changes_no_decision(seed, strength, noise, disguise, key):
    """The columns are drawn near the points where a verdict turns."""
    (table, hidden), rng = confounded(seed, strength, strength), np.random.default_rng(seed)
    blurred = table["y"] + rng.normal(0, noise, N)
    table = table.assign(
        income=rng.choice(100_000, N, replace=False),
        flag=1 * (blurred > 1),
        echo=blurred.round(2),
        ward=rng.integers(1, 20, N),
        **{disguise: DISGUISES[disguise](hidden)},
    )
    for read in (by_command, by_library):
        assert decisions(read, table) == decisions(read, table.sort_values(key, ignore_index=True))
