"""The analyses that the studies compare: six adjustments, each in up to three readings."""

ADJUSTMENTS = {
    "none": "Unadjusted",
    "covariate": "Covariate",
    "doubly_robust": "Doubly robust",
    "iptw": "IPTW",
    "exact_matching": "Exact matching",
    "full_matching": "Full matching",
}
# An arm that is named after its adjustment alone is `PredMOB`'s default, with sampling weights.
# Those that have weights are also run with case weights, as the paper words it.
CASE = {name: f"{name}_case" for name in ADJUSTMENTS if name not in ("none", "covariate")}
# Those that have no intercept are also run with case weights and the outcome less its mean.
CENTRED = {
    name: f"{name}_centred" for name in ADJUSTMENTS if name not in ("covariate", "doubly_robust")
}
ARMS = (
    ADJUSTMENTS
    | {arm: f"{ADJUSTMENTS[name]}, case weights" for name, arm in CASE.items()}
    | {arm: f"{ADJUSTMENTS[name]}, centred" for name, arm in CENTRED.items()}
)
#: The arms of the paper's own reading, by adjustment.
PAPER = {name: CASE.get(name, name) for name in ADJUSTMENTS}


def adjustment_of(arm: str) -> str:
    return arm.removesuffix("_case").removesuffix("_centred")
