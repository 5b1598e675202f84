"""Stacked imputations, as the tools write them and as they go wrong."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up_tables import COVARIATES, SURVIVAL, cohort_of, imputed, registry, settings_for, visits

from tauforest import InputError, ModelForest
from tauforest.tables.imputations import prepare_imputations
from tauforest.tables.prepare import prepare
from tauforest.tables.table import TableError

TABLE = registry(150)[[*COVARIATES, "drug", "score"]]
STACK = imputed(TABLE)
GAPS = TABLE.index % 3 == 0


def split(table, imputation=".imp", **changes):
    options = {"imputation": imputation, "covariates": []} | changes
    if isinstance(table, pd.DataFrame):
        return prepare_imputations(settings_for("", **options), table)
    return prepare_imputations(settings_for(table, **options))


def mice(folder):
    """write.csv adds row names, and complete(order = TRUE) sorts by patient."""
    STACK.sort_values([".id", ".imp"]).to_csv(folder / "long.csv", na_rep="NA")
    return folder / "long.csv", ".imp"


def stata(folder):
    stack = STACK.rename(columns={".imp": "_mi_m", ".id": "_mi_id"})
    stack["_mi_miss"] = stack["age"].isna().astype(float).where(stack["_mi_m"] == 0)
    pyreadstat.write_dta(stack, folder / "flong.dta")
    return folder / "flong.dta", "_mi_m"


def sas(folder):
    stack = STACK[STACK[".imp"] > 0].drop(columns=".id").rename(columns={".imp": "_Imputation_"})
    pyreadstat.write_xport(stack, folder / "mi.xpt")
    return folder / "mi.xpt", "_Imputation_"


def spss(folder):
    stack = STACK.drop(columns=".id").rename(columns={".imp": "Imputation_"})
    labels = {"Imputation_": {0: "Original data"}}
    pyreadstat.write_sav(stack, folder / "mi.sav", variable_value_labels=labels)
    return folder / "mi.sav", "Imputation_"


@pytest.mark.parametrize("write", [mice, stata, sas, spss])
def test_each_tool_s_format_gives_the_imputations_and_needs_the_option(write, tmp_path):
    file, name = write(tmp_path)
    cohort, each = split(file, name)
    assert len(each) == 3 and np.array_equal(cohort.X["age"].isna(), GAPS)
    for number, own in enumerate(each, start=1):
        assert list(own.X) == COVARIATES and own.groups is None
        assert own.X["age"].tolist() == STACK.loc[STACK[".imp"] == number, "age"].tolist()
    for options in [{}, {"cluster": name}]:
        with pytest.raises(TableError, match=f"too narrow.*--imputation {name}"):
            prepare(settings_for(file, **options))


@pytest.mark.parametrize("seed", range(3))
def test_patients_are_matched_by_their_id_in_any_order(seed):
    stack = STACK.assign(ward=STACK[".id"] % 7).sample(frac=1, random_state=seed)
    cohort, each = split(stack.rename(columns={".id": "k"}), id="k", cluster="ward")
    assert cohort.about.imputed == {"age": 50}
    expected = STACK.set_index([".imp", ".id"])["age"]
    for number, own in enumerate(each, start=1):
        assert own.X["age"].tolist() == expected[number][own.rows["id"].astype(int)].tolist()
        assert np.array_equal(own.groups, cohort.groups)


def test_a_patient_s_visits_stay_a_cluster():
    table = visits(60).assign(age=lambda d: d["age"].astype(float))
    _, each = split(imputed(table).drop(columns=".id"))
    assert [set(np.bincount(own.groups.astype(int))) for own in each] == [{4}] * 3


def test_number_0_is_an_imputation_if_it_has_no_gaps_and_where_selects_imputations():
    assert len(split(STACK[STACK[".imp"] > 0].assign(**{".imp": lambda d: d[".imp"] - 1}))[1]) == 3
    assert len(split(STACK.fillna({"age": -99}), missing=["age:-99", "bmi:0"])[1]) == 3
    assert len(split(STACK, where=[".imp != 2"])[1]) == 2


def test_the_original_shows_what_was_imputed_even_where_imputations_agree():
    stack = imputed(TABLE, ["sex"], m=2)
    assert split(stack).cohort.about.imputed == {"sex": 50}
    assert 10 < split(stack[stack[".imp"] > 0]).cohort.about.imputed["sex"] < 40


def test_an_imputed_outcome_is_used_but_not_described():
    stack = imputed(registry(150)[[*COVARIATES, "drug", "days", "died"]], ["days", "died"])
    cohort, each = split(stack, **SURVIVAL)
    assert len(cohort.used) == len(each[0].used) == 150 and len(cohort.recorded.used) == 100
    pd.testing.assert_frame_equal(each[0].recorded.y, each[1].recorded.y)


def shuffled_within_arms():
    stack = STACK.drop(columns=".id").sample(frac=1, random_state=0)
    return stack.sort_values([".imp", "drug"], kind="stable")


@pytest.mark.parametrize(
    ("stack", "options", "words"),
    [
        (STACK, {"imputation": "imp"}, "no column 'imp'. Did you mean '.imp'"),
        (STACK, {"imputation": "drug"}, "both --treatment and --imputation"),
        (STACK, {"covariates": ["age", ".id"]}, "'.id' only keeps track"),
        (STACK[STACK[".imp"] < 2], {}, "from 2 to 200 imputations, but '.imp' numbers 1"),
        (STACK.assign(k=range(600)), {"imputation": "k"}, "numbers 600"),
        (STACK.assign(**{".imp": STACK[".imp"].replace(0, np.nan)}), {}, "does not say which"),
        (STACK[:-1], {}, "150 rows in the original data and 149 in imputation 3"),
        (STACK[(STACK[".imp"] == 0) | np.tile(GAPS, 4)], {}, "mi convert flong"),
        (STACK.assign(**{".id": range(600)}), {}, "imputation 1 lacks the '.id' '0'"),
        (shuffled_within_arms(), {}, "same order.*--id"),
        (imputed(TABLE, ["drug"]), {}, "'drug' differs.*imputed --treatment"),
        (STACK, {"where": ["age > 50"]}, "differ in which patients can be used"),
        (STACK.assign(ps=np.linspace(0, 1, 600)), {}, "'ps' is imputed, or differs.*--exclude"),
        (STACK.assign(sex=STACK["sex"].mask(STACK.index == 599, "x")), {}, "'sex' is read as"),
        (STACK.assign(bmi=STACK["bmi"].mask(STACK.index == 599, 999)), {}, "ion 3: .*row 600"),
    ],
)
def test_imputations_that_cannot_be_pooled_are_refused_by_name(stack, options, words):
    with pytest.raises(TableError, match=words):
        split(stack, **options)


@pytest.mark.parametrize("dropped", [[], ["draw"], ["draw", ".id"]])
@pytest.mark.parametrize("column", ["age", "score"])
def test_a_stack_under_other_names_is_not_taken_for_clusters(dropped, column, tmp_path):
    stack = imputed(registry(400), [column], 5, original=False).rename(columns={".imp": "draw"})
    stack = stack.drop(columns=dropped)
    with pytest.raises(TableError, match=f"differ in '{column}'.*--imputation"):
        cohort_of(stack, tmp_path)
    assert len(set(cohort_of(stack, tmp_path, as_is=[column]).groups)) > 380


@pytest.mark.filterwarnings("ignore::tauforest.DataWarning")
def test_the_library_refuses_a_stack_too():
    stack = imputed(registry(200), original=False)
    for names, groups in [([".imp"], stack[".id"]), ([".id"], None)]:
        with pytest.raises(InputError, match=r"stacked imputations.*tauforest\.pool"):
            ModelForest().fit(
                stack[COVARIATES + names], stack["score"], stack["drug"], groups=groups
            )


@pytest.mark.parametrize(("m", "seed"), [(2, 0), (3, 1), (5, 2), (20, 3)])
def test_a_stack_of_coarse_columns_is_refused_without_an_id(m, seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(2, size=(200, 4)), columns=["sex", "old", "drug", "score"])
    table = table.assign(region=rng.choice(list("abcd"), 200), stage=rng.integers(1, 5, 200))
    stack = imputed(table, ["stage"], m, original=False)[list(table)].sample(frac=1, random_state=0)
    with pytest.raises(TableError, match=r"differ in 'stage'.*--imputation"):
        cohort_of(stack, tmp_path, family="binomial", covariates=[])
    with pytest.raises(InputError, match=r"differ in 'stage'.*tauforest\.pool"):
        ModelForest("binomial").fit(
            stack.drop(columns=["drug", "score"]), stack["score"], stack["drug"]
        )
    assert cohort_of(table, tmp_path, family="binomial", covariates=[]).groups is None


def test_one_selected_imputation_and_visits_with_a_binary_outcome_are_taken(tmp_path):
    one = cohort_of(STACK, tmp_path, where=[".imp = 1"])
    assert len(one.used) == 150 and "too narrow" in " ".join(one.about.notes)
    table = visits().assign(score=lambda d: 1 * (d["score"] > 0.5))
    assert len(set(cohort_of(table, tmp_path, family="binomial").groups)) == 150
