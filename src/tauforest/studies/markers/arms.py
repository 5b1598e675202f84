"""The analyses that the studies compare: six adjustments, and three with double weighting."""

ADJUSTMENTS = {
    "none": "Unadjusted",
    "covariate": "Covariate",
    "doubly_robust": "Doubly robust",
    "iptw": "IPTW",
    "exact_matching": "Exact matching",
    "full_matching": "Full matching",
}
# The arm in which an adjustment's weights enter the split test twice.
DOUBLED = {name: f"{name}_double" for name in ("iptw", "exact_matching", "full_matching")}
ARMS = ADJUSTMENTS | {
    arm: f"{ADJUSTMENTS[name]}, double weighting" for name, arm in DOUBLED.items()
}
