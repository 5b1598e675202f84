"""The predMOB paper's claims, each as checks on our results.

The paper states its findings in words, so the limits are our reading of them. Permutation
importance (PI) is times 1000: a marker with an interaction of 1 has about 125, and "near zero" is
within 1. A marker is "found" if it leads in 90% of runs, and "missed" if in at most half.
"""

from collections.abc import Iterator

import numpy as np

from tauforest.studies.markers.arms import ADJUSTMENTS
from tauforest.studies.markers.results import GBSG2, MD, PI, Results, largest_mean
from tauforest.studies.markers.scenarios import ACCURACY
from tauforest.studies.markers.verdicts import Check, Claim

NONE, COV, DR, IPTW, EXACT, FULL = ADJUSTMENTS
ADJUSTED = (COV, DR, IPTW, EXACT, FULL)
NEAR_ZERO, FOUND, MISSED, UNBIASED = 1, 90, 50, 0.02
Checks = Iterator[Check]

CLAIMS: list[Claim] = []


def claim(checks: Claim) -> Claim:
    CLAIMS.append(checks)
    return checks


def _found(r: Results, scenarios: str, *arms: str) -> Checks:
    for arm in arms:
        worst = min(r.top(name, arm) for name in scenarios.split())
        yield Check(f"{ADJUSTMENTS[arm]}: % of runs led, lowest of {scenarios}", worst, FOUND)


def _missed(r: Results, scenarios: str, arm: str, measure: str = PI) -> Check:
    best = max(r.top(name, arm, measure) for name in scenarios.split())
    by = "PI" if measure == PI else "depth"
    label = f"{ADJUSTMENTS[arm]}: % of runs led by {by}, highest of {scenarios}"
    return Check(label, best, at_most=MISSED)


def _near_zero(r: Results, scenario: str, *arms: str) -> Checks:
    for arm in arms:
        label = f"{ADJUSTMENTS[arm]}: largest |mean PI| beyond simulation error"
        yield Check(label, largest_mean(r.runs(scenario, arm)), at_most=NEAR_ZERO)


def _negative(r: Results, arm: str) -> Checks:
    weak, strong = (r.mean("A", arm, name) for name in ("X1", "X7"))
    yield Check("PI of X7 in A", strong, at_most=-NEAR_ZERO)
    yield Check("PI of X7 less that of X1, which sways treatment less", strong - weak, at_most=-1)


def _against_covariate(r: Results, scenario: str, arm: str) -> Check:
    ratio = r.marker(scenario, arm) / r.marker(scenario, COV)
    return Check(f"{ADJUSTMENTS[arm]} / covariate, marker's PI in {scenario}", ratio, at_most=0.9)


def _place(r: Results, arm: str, names: str, measure: str, at_most: int) -> Check:
    best = min(r.rank(arm, name, measure) for name in names.split(" or "))
    by = "PI" if measure == PI else "depth"
    return Check(f"{ADJUSTMENTS[arm]}: place of {names} by {by}", best, at_most=at_most)


def _worst_bias(r: Results, arm: str, *measures: str) -> Check:
    runs = np.transpose([r.runs(name, arm, m) for name in ACCURACY for m in measures])
    label = f"{ADJUSTMENTS[arm]}: largest |bias| beyond simulation error"
    return Check(label, largest_mean(runs), at_most=UNBIASED)


@claim
def null_scenario(r: Results) -> Checks:
    """Scenario 0: every importance is near zero, with any adjustment or none."""
    yield from _near_zero(r, "0", *ADJUSTMENTS)


@claim
def prognostic_only(r: Results) -> Checks:
    """A: importances are near zero with covariate adjustment, both models, or full matching."""
    yield from _near_zero(r, "A", COV, DR, FULL)


@claim
def unadjusted_negative(r: Results) -> Checks:
    """A: unadjusted importances are negative, the more so the more a variable sways treatment."""
    yield from _negative(r, NONE)


@claim
def iptw_negative(r: Results) -> Checks:
    """A: so are those under IPTW."""
    yield from _negative(r, IPTW)


@claim
def exact_negative(r: Results) -> Checks:
    """A: so are those under exact matching."""
    yield from _negative(r, EXACT)


@claim
def unadjusted_varies(r: Results) -> Checks:
    """Importances vary most without adjustment."""
    margin = r.noise("A", NONE) - max(r.noise("A", arm) for arm in ADJUSTED)
    yield Check("SD of PI in A: unadjusted less the largest adjusted", margin, 0)


@claim
def large_effects(r: Results) -> Checks:
    """B, C: every analysis finds X10."""
    yield from _found(r, "B.1 B.2 C.1 C.2", *ADJUSTMENTS)


@claim
def covariate_separates(r: Results) -> Checks:
    """B, C: covariate adjustment sets the marker apart best, and adding IPTW gains nothing."""
    scenarios = ("B.1", "B.2", "C.1", "C.2")
    lead = {arm: np.mean([r.lead(name, arm) for name in scenarios]) for arm in ADJUSTMENTS}
    rival = max(lead[arm] for arm in (NONE, IPTW, EXACT, FULL))
    label = "Marker's lead in PI over the runner-up: "
    yield Check(label + "covariate less the best without an outcome model", lead[COV] - rival, 0)
    yield Check(label + "doubly robust less covariate", lead[DR] - lead[COV], at_most=5)


@claim
def matching_weaker_in_c(r: Results) -> Checks:
    """Full matching is weaker where X10 is only predictive (C) than also prognostic (B)."""
    for k in "12":
        gap = r.marker(f"C.{k}", FULL) - r.marker(f"B.{k}", FULL)
        yield Check(f"Marker's PI, C.{k} less B.{k}", gap, at_most=0)


@claim
def qualitative_confounded(r: Results) -> Checks:
    """D.1, E.1: IPTW and full matching find a qualitative marker that sways treatment."""
    yield from _found(r, "D.1 E.1", IPTW, FULL)


@claim
def iptw_fails(r: Results) -> Checks:
    """D.2, E.2: IPTW misses a quantitative marker that sways treatment."""
    yield from (_missed(r, "D.2 E.2", IPTW, measure) for measure in (PI, MD))


@claim
def matching_fails(r: Results) -> Checks:
    """D.2, E.2: so does full matching."""
    yield from (_missed(r, "D.2 E.2", FULL, measure) for measure in (PI, MD))


@claim
def lower_than_covariate(r: Results) -> Checks:
    """D, E: the marker's importance is lower unadjusted or exactly matched than with covariates."""
    for arm in (NONE, EXACT):
        yield from (_against_covariate(r, name, arm) for name in ("D.1", "D.2", "E.1", "E.2"))


@claim
def small_effects(r: Results) -> Checks:
    """F: only covariate adjustment finds a small interaction."""
    yield from _found(r, "F.1 F.2", COV)
    for name in ("F.1", "F.2"):
        yield from (_missed(r, name, arm) for arm in (IPTW, EXACT, FULL))


@claim
def larger_study(r: Results) -> Checks:
    """F with more patients: IPTW and matching recover; unadjusted, confounders stand out."""
    yield from _found(r, "F.1-large F.2-large", IPTW, EXACT, FULL)
    yield Check("Unadjusted: PI of X7 in F.2-large", r.mean("F.2-large", NONE, "X7"), NEAR_ZERO)


@claim
def correlated(r: Results) -> Checks:
    """G: X7, correlated with the marker, gains importance unadjusted or matched, not with
    covariate adjustment."""
    for arm in (NONE, EXACT, FULL):
        yield Check(f"{ADJUSTMENTS[arm]}: PI of X7 in G.2", r.mean("G.2", arm, "X7"), NEAR_ZERO)
    yield Check("Covariate: PI of X7 in G.2", r.mean("G.2", COV, "X7"), at_most=NEAR_ZERO)


@claim
def iptw_diminishes(r: Results) -> Checks:
    """G: IPTW diminishes the marker's importance."""
    yield from (_against_covariate(r, name, IPTW) for name in ("G.1", "G.2"))


@claim
def two_markers(r: Results) -> Checks:
    """H, I: every analysis finds both markers."""
    yield from _found(r, "H.1 H.2 I", *ADJUSTMENTS)


@claim
def more_variables(r: Results) -> Checks:
    """J: as in C.1, but confounders stand out unadjusted, and full matching does worse."""
    yield from _found(r, "J", COV, DR, IPTW)
    yield Check("Unadjusted: PI of X7", r.mean("J", NONE, "X7"), NEAR_ZERO)
    change = r.lead("J", FULL) - r.lead("C.1", FULL)
    yield Check("Full matching: marker's lead in PI, J less C.1", change, at_most=0)


@claim
def exact_beats_full(r: Results) -> Checks:
    """Exact matching is better than full matching."""
    scenarios = ("B.2", "C.2", "D.2", "E.2", "F.1", "F.2")
    lead = np.mean([r.top(name, EXACT) - r.top(name, FULL) for name in scenarios])
    yield Check(f"% of runs led, exact less full, mean of {' '.join(scenarios)}", lead, 1)


@claim
def measures_agree(r: Results) -> Checks:
    """Permutation importance and minimal depth lead to the same conclusions."""
    scenarios = [f"{letter}.{k}" for letter in "BCDEFGH" for k in "12"]
    for arm, label in ADJUSTMENTS.items():
        gap = np.mean([abs(r.top(name, arm) - r.top(name, arm, MD)) for name in scenarios])
        yield Check(f"{label}: mean gap in % of runs led, B to H", gap, at_most=10)


@claim
def unadjusted_biased(r: Results) -> Checks:
    """Table 2: unadjusted individual effects are biased, except in scenario 6."""
    bias = {name: abs(r.runs(name, NONE, "bias").mean()) for name in ACCURACY}
    del bias["6"]
    sixth = largest_mean(r.runs("6", NONE, "bias")[:, None])
    yield Check("|bias| in 6 beyond simulation error", sixth, at_most=UNBIASED)
    yield Check("Smallest |bias| elsewhere", min(bias.values()), UNBIASED)


@claim
def adjusted_unbiased(r: Results) -> Checks:
    """Table 2: every adjustment removes that bias."""
    yield from (_worst_bias(r, arm, "bias") for arm in ADJUSTED)


@claim
def predictive_effect_biased(r: Results) -> Checks:
    """Table 2: the unadjusted predictive effect is too small if the prognostic effect opposes it
    and too large if not; in scenario 7, X1 gains one."""
    growth = {
        name: r.runs(name, NONE, "X2").mean() * np.sign(scenario.predictive[(2,)])
        for name, scenario in ACCURACY.items()
    }
    yield Check(
        "Bias away from 0, largest of 3 4 6", max(map(growth.__getitem__, "346")), at_most=0
    )
    yield Check("Bias away from 0, smallest of 1 5", min(map(growth.__getitem__, "15")), 0)
    yield Check("Predictive effect of X1 in 7", r.runs("7", NONE, "X1").mean(), UNBIASED)


@claim
def predictive_effect_unbiased(r: Results) -> Checks:
    """Table 2: every adjustment removes the bias of the predictive effects."""
    yield from (_worst_bias(r, arm, "X1", "X2") for arm in ADJUSTED)


@claim
def exact_varies(r: Results) -> Checks:
    """Table 2: among the adjustments, exact matching varies most."""
    sd = {
        arm: np.mean([r.runs(name, arm, "X2").std(ddof=1) for name in ACCURACY]) for arm in ADJUSTED
    }
    margin = sd.pop(EXACT) - max(sd.values())
    yield Check("SD of X2's predictive effect: exact less the largest other", margin, 0)


@claim
def imbalance(r: Results) -> Checks:
    """GBSG2: age, menopausal status and oestrogen receptor are least balanced; IPTW mends that."""
    worst = r.balance["before"].abs().nlargest(3).index
    named = worst.isin(["age", "menostat: Pre", "estrec"]).sum()
    yield Check("Of these, among the three largest differences", named, 3)
    after = r.balance["after"].abs().max()
    yield Check("Largest standardised difference after IPTW", after, at_most=0.05)


@claim
def gbsg2_unadjusted(r: Results) -> Checks:
    """GBSG2, unadjusted: age and menopausal status lead."""
    for measure in (PI, MD):
        yield from (_place(r, NONE, name, measure, 2) for name in ("age", "menostat"))


@claim
def gbsg2_weighted(r: Results) -> Checks:
    """GBSG2, IPTW and full matching: importances are near zero, with age ahead."""
    for arm in (IPTW, FULL):
        largest = np.abs(r.runs(GBSG2, arm).mean(axis=0)).max()
        yield Check(f"{ADJUSTMENTS[arm]}: largest |PI|", largest, at_most=NEAR_ZERO)
    yield from (_place(r, arm, "age", PI, 1) for arm in (IPTW, FULL))


@claim
def gbsg2_covariate(r: Results) -> Checks:
    """GBSG2, covariate and doubly robust adjustment: tumour grade and a hormone receptor lead."""
    for arm in (COV, DR):
        for measure in (PI, MD):
            yield from (_place(r, arm, v, measure, 2) for v in ("tgrade", "estrec or progrec"))


@claim
def gbsg2_diverge(r: Results) -> Checks:
    """GBSG2, doubly robust: permutation importance favours grade and progesterone receptor,
    minimal depth the oestrogen receptor."""
    yield from (_place(r, DR, name, PI, 2) for name in ("tgrade", "progrec"))
    yield _place(r, DR, "estrec", MD, 1)


@claim
def gbsg2_dependence(r: Results) -> Checks:
    """GBSG2: the effect rises with both receptors, more with oestrogen's, and is lower in grade
    III."""

    def gap(group: np.ndarray) -> float:
        return r.effects["effect"][group].mean() - r.effects["effect"][~group].mean()

    estrec, progrec = (gap(r.effects[name] >= 10) for name in ("estrec", "progrec"))
    yield Check("Log odds ratio, progrec from 10 fmol less below", progrec, 0)
    yield Check("The same for estrec, less that for progrec", estrec - progrec, 0)
    yield Check("Grade III less the others", gap(r.effects["tgrade"] == "III"), at_most=0)
