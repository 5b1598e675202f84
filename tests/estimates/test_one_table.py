"""The library and the command give one table for each kind of study. All tables are made up."""

import numpy as np
import pandas as pd
import pytest
from made_up_tables import (
    COMPETING,
    COVARIATES,
    SURVIVAL,
    analysed,
    dosed,
    hospitals,
    imputed,
    registry,
    three_arms,
    two_causes,
    visits,
)

from tauforest import ModelForest, pool

pytestmark = [
    pytest.mark.usefixtures("without_figures"),
    pytest.mark.filterwarnings("ignore::tauforest.DataWarning"),
]

KEYS = ["outcome", "contrast", "measure", "time", "population", "group"]
NUMBERS = ["estimate", "se", "df", "lower", "upper", "p_value"]
D = registry(300)
WARDS = three_arms(450).assign(unit=np.arange(450) // 9, w=np.resize([1, 2, 3], 450))
CAUSES = two_causes(400)[0]


def times(table):
    return table[["days", "died"]].set_axis(["time", "event"], axis=1)


def fitted(table, family="normal", y=None, **more):
    y = table["score"] if y is None else y
    more = more if "dose" in more else {"treatment": table["drug"]} | more
    return ModelForest(family, n_estimators=50).fit(table[COVARIATES], y, **more)


def with_missing_outcomes():
    return D.assign(score=D["score"].mask(D.index % 7 == 0))


#: By design: its table, the command's options, and the same fit in the library.
DESIGNS = {
    "a measurement": (D, {}, fitted),
    "yes or no": (
        D,
        {"family": "binomial", "outcome": "cured"},
        lambda t: fitted(t, "binomial", t["cured"]),
    ),
    "counts": (
        D,
        {"family": "poisson", "outcome": "visits", "exposure": "years"},
        lambda t: fitted(t, "poisson", t["visits"], exposure=t["years"]),
    ),
    "survival": (D, SURVIVAL | {"horizon": 365}, lambda t: fitted(t, "cox", times(t))),
    "a trial": (
        D.assign(drug=D.index % 2),
        {"propensity": 0.5},
        lambda t: fitted(t, propensity=0.5),
    ),
    "missing outcomes": (
        with_missing_outcomes(),
        {},
        lambda t: fitted(t, observed=t["score"].notna()),
    ),
    "40 hospitals": (hospitals(600), {"cluster": "unit"}, lambda t: fitted(t, groups=t["unit"])),
    "6 hospitals": (hospitals(600, 6), {"cluster": "unit"}, lambda t: fitted(t, groups=t["unit"])),
    "visits": (visits(), {"id": "patient_id"}, lambda t: fitted(t, groups=t["patient_id"])),
    "three arms, weights and wards": (
        WARDS,
        {"family": "ordinal", "outcome": "grade", "control": "usual care"}
        | {"cluster": "unit", "weights": "w"},
        lambda t: fitted(
            t, "ordinal", t["grade"], control="usual care", groups=t["unit"], sample_weight=t["w"]
        ),
    ),
    "a dose": (dosed(300), {"treatment": None, "dose": "mg"}, lambda t: fitted(t, dose=t["mg"])),
    "competing events": (
        CAUSES,
        COMPETING | {"horizon": 365},
        lambda t: fitted(
            t,
            "cox",
            pd.DataFrame(
                {"time": t["days"], "event": t["status"].astype(object).replace("well", 0)}
            ),
            cause="relapse",
        ),
    ),
    "imputations": (
        imputed(D, m=2),
        {"imputation": ".imp"},
        lambda t: pool([fitted(t[t[".imp"] == k]) for k in (1, 2)]),
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_each_of_the_library_s_rows_is_in_the_command_s_file(design, tmp_path):
    table, options, fit = DESIGNS[design]
    results = analysed(table, tmp_path, exact_counts=True, **options)
    written = pd.read_csv(tmp_path / "estimates.csv")
    assert list(written) == [*KEYS, *NUMBERS, "status"] and not written.duplicated(KEYS).any()
    np.testing.assert_allclose(written[NUMBERS], results.estimates[NUMBERS], rtol=1e-6)

    horizon = options.get("horizon")
    stored, library = results.forest.estimates(horizon), fit(table).estimates(horizon)
    assert list(library) == list(written) and len(library) >= 6
    np.testing.assert_allclose(library[NUMBERS], stored[NUMBERS], rtol=1e-6)
    found = stored[KEYS].merge(written, how="left", on=KEYS)
    np.testing.assert_allclose(found[NUMBERS], stored[NUMBERS], rtol=1e-6)


def test_rows_say_what_they_estimate_and_ratios_stand_as_ratios():
    forest = fitted(D, "cox", times(D))
    table = forest.estimates(365).query("group == 'all'").set_index(["measure", "contrast"])
    ratio, tau = table.loc["hazard ratio", "treated vs control"], forest.average_effect()
    assert list(ratio[["estimate", "lower", "upper"]]) == pytest.approx(
        np.exp([-tau.estimate, -tau.upper, -tau.lower])
    )
    survival, difference = (
        table.loc["survival"],
        table.loc["difference in survival", "treated vs control"],
    )
    assert difference["estimate"] == pytest.approx(
        survival["estimate"]["treated"] - survival["estimate"]["control"]
    )
    assert difference["estimate"] > 0 and difference["time"] == 365 and np.isnan(ratio["time"])
    assert (ratio["population"], difference["population"]) == ("overlap", "all")


def test_pooled_curves_and_risk_groups_are_the_same_at_both_doors(tmp_path):
    options = SURVIVAL | {"horizon": 365, "imputation": ".imp", "exact_counts": True}
    results = analysed(imputed(D, m=2), tmp_path, **options)
    curves = pd.DataFrame(results.summary["survival_curves"]).T
    library = results.forest.survival_curves(curves.index.astype(float))
    np.testing.assert_allclose(library[list(curves)], curves)
    groups = pd.DataFrame(results.summary["risk_groups"]["groups"]).T[["lower", "tau_lower"]]
    library = results.forest.risk_groups(horizon=365)
    np.testing.assert_allclose(library[list(groups)], groups.astype(float))


def test_a_probability_s_limits_end_at_0_and_1():
    table = fitted(D, "binomial", D.index % 50 != 0).estimates()
    risks = table[table["measure"] == "risk"]
    assert risks["upper"].tolist() == [1, 1] and risks["lower"].between(0.8, 0.99).all()
