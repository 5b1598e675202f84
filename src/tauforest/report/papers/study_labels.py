"""How the simulation studies' figures and tables name and draw methods and families."""

from collections.abc import Sequence

from tauforest.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from tauforest.studies.methods import is_own
from tauforest.studies.variants import (
    ALL_SCORES,
    FOREST_PROPENSITY,
    HONEST,
    TWO_SCORES,
    method_and_variant,
)

FAMILIES = {
    "normal": "Normal",
    "binomial": "Binomial",
    "ordinal": "Ordinal",
    "weibull": "Weibull",
    "cox": "Cox",
}
FAMILY_MARKERS = dict(zip(FAMILIES, "osD^v", strict=True))
FAMILY_COLOURS = dict(zip(FAMILIES, [BLUE, ORANGE, GREEN, VERMILION, PURPLE], strict=True))

_METHODS = {
    "naive": ("Naive", GREY),
    "robinson_w": ("Robinson-W", ORANGE),
    "robinson": ("Robinson", BLUE),
    "robinson_tau_only": ("Robinson-τ", PURPLE),
    "gao_w": ("Gao-W", YELLOW),
    "gao": ("Gao", SKY),
    "calibrated": ("Calibrated", GREEN),
}
_VARIANTS = {
    "": ("{}", False),
    HONEST: ("Honest {}", True),
    TWO_SCORES: ("{}, two scores", False),
    ALL_SCORES: ("{}, all scores", True),
    FOREST_PROPENSITY: ("{}, forest propensity", True),
}
# For a user's methods, in turn: from Tol's muted palette, apart from the colours above.
_OWN_COLOURS = ["#882255", "#999933", "#332288", "#DDCC77", "#117733", "#CC6677"]


def method_label(method: str) -> str:
    if is_own(method):
        return method
    plain_method, variant = method_and_variant(method)
    return _VARIANTS[variant][0].format(_METHODS[plain_method][0])


def method_colour(method: str, among: Sequence[str]) -> str:
    if is_own(method):
        return _OWN_COLOURS[list(filter(is_own, among)).index(method) % len(_OWN_COLOURS)]
    return _METHODS[method_and_variant(method)[0]][1]


def is_hollow(method: str) -> bool:
    """Is it drawn hollow, to tell it from its counterpart of the same colour?"""
    return _VARIANTS[method_and_variant(method)[1]][1]
