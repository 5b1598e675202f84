"""The first screen of a study with two arms."""

from tauforest.analysis.results import Results
from tauforest.report import advice, answers, causes, further


def sentences(results: Results) -> dict[str, str | None]:
    """Each question by its few words, in the order to read them."""
    relative = "Relative effect" if results.scale.is_ratio else "Overall effect"
    absolute = "In each arm" if answers.is_one_scale(results) else "Absolute effect"
    who = "Who gains most and least" if results.settings.better else "For whom it matters"
    return {
        relative: answers.relative_effect(results),
        absolute: answers.absolute_effect(results),
        "Harms": further.harms(results),
        "Negative controls": further.negative_controls(results),
        "Competing events": causes.competing_events(results),
        who: answers.who_gains(results),
        f"Is the {results.scale.name} the same for all?": answers.heterogeneity(results),
        "Whom to treat": advice.with_caveat(advice.advice(results), results),
    }
