"""Variants of the paper's methods. A study names one by a suffix, as in `robinson_honest`."""

HONEST = "_honest"
TWO_SCORES = "_two_scores"  # an ordinal forest tests mu's score and tau's, as the paper says
ALL_SCORES = "_all_scores"  # it tests every threshold's and tau's, as the authors' code does
FOREST_PROPENSITY = "_forest_propensity"  # from a regression forest, like the authors'


def method_and_variant(name: str) -> tuple[str, str]:
    """`ModelForest`'s method, and the suffix, which is empty if the name has none."""
    for suffix in (HONEST, TWO_SCORES, ALL_SCORES, FOREST_PROPENSITY):
        if name.endswith(suffix):
            return name.removesuffix(suffix), suffix
    return name, ""


def published_name(name: str) -> str:
    """The published method that this one is compared with. Honest ones have values of their own."""
    method, variant = method_and_variant(name)
    return name if variant == HONEST else method
