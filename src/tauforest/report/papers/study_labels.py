"""How the simulation studies' figures and tables name and draw methods and families."""

from tauforest.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW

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


def method_label(method: str) -> str:
    label = _METHODS[method.removesuffix("_honest")][0]
    return f"Honest {label}" if method.endswith("_honest") else label


def method_colour(method: str) -> str:
    return _METHODS[method.removesuffix("_honest")][1]
