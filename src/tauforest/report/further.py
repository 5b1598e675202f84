"""Harms and negative controls, in sentences."""

from collections.abc import Iterator
from dataclasses import replace

from tauforest.analysis.analysed import Analysed
from tauforest.estimates.estimand import By, Estimand, Statistic
from tauforest.estimates.table import Answer
from tauforest.report import by_arm, outcome, wording
from tauforest.report.outcome import Measured


def numbers(results: Analysed, harms: bool) -> list[int]:
    """Those of the harms, or of the negative controls, for which there are estimates."""
    asked = {key.outcome for key in results.table}
    listed = enumerate(results.cohort.about.further, 1)
    return [number for number, each in listed if each.is_harm == harms and number in asked]


def name(number: int, results: Analysed) -> str:
    """Its column's label."""
    return results.labels.name(results.cohort.about.further[number - 1].name)


def difference(number: int, comparison: Analysed) -> Estimand:
    """The overall absolute effect on this further outcome."""
    measure = next(key.measure for key in comparison.table if key.outcome == number and key.measure)
    return comparison.tau.but(outcome=number, measure=measure)


def scale(number: int, results: Analysed) -> Measured:
    """That of `difference`."""
    measure, what = difference(number, results.comparisons[0]).measure, name(number, results)
    assert measure is not None
    if measure.horizon is not None:
        time = outcome.duration(measure.horizon, results)
        return Measured(f"the risk of {what} by {time}", True, "points")
    if measure.is_share:
        return Measured(f"the risk of {what}", True, "points")
    return Measured(f"mean {what}", False, "")


def as_risk(key: Estimand, results: Analysed) -> Answer:
    """A further outcome's answer on its `scale`. The table has a time's as survival."""
    answer, total = results.table[key], float(key.contrast.versus is None)
    if key.measure is None or key.measure.horizon is None:
        return answer
    middle, high, low = (total - value for value in (answer.estimate, answer.lower, answer.upper))
    return replace(answer, estimate=middle, lower=low, upper=high)


def harms(results: Analysed) -> str | None:
    """Each harm under both arms, for the first screen."""

    def sentences() -> Iterator[str]:
        for comparison in results.comparisons:
            for number in numbers(results, harms=True):
                own, key = scale(number, results), difference(number, comparison)
                if results.table[key].withheld:
                    yield f"{own.title} is withheld: it rests on fewer than five in an arm."
                    continue
                treated, control = (own.level(as_risk(side, results)) for side in key.sides)
                yield (
                    f"{wording.capitalised(own.name)} is {treated} with {comparison.treated} and "
                    f"{control} with {results.cohort.about.control}: a difference of "
                    f"{own.spelt_out(as_risk(key, results))}."
                )

    return " ".join(sentences()) or None


def weighing(results: Analysed) -> str:
    """The user's weights, as a sentence."""
    main, own = results.findings.measure, numbers(results, harms=True)
    unit = (
        "of the main outcome's events" if main and main.is_share else "in the main outcome's units"
    )
    worth = zip(own, results.settings.harm_weights, strict=True)
    parts = (f"one {name(number, results)} as {weight:g}" for number, weight in worth)
    return f"This counts {wording.listed(parts)} {unit} (--harm-weight)."


def warnings(results: Analysed) -> Iterator[str]:
    """If a negative control shows an effect, or one that varies as the predicted benefit does."""
    if shown := results.findings.failed_controls:
        yield (
            f"Treatment seems to affect {wording.listed(name(k, results) for k in shown)}, "
            "which it cannot. So the comparison is biased, and the main effect probably is too."
        )
    words = {By.BENEFIT: "by predicted benefit", By.RULE: "by the rule"}
    clear = [
        f"{name(number, results)}{by_arm.with_arm(results.comparisons[group.arm - 1])}, "
        f"{words[group.by]}"
        for number, group in results.uneven_controls
    ]
    if clear:
        yield (
            "The apparent effect on a negative control differs between groups: "
            f"{'; '.join(clear)}. What looks like a difference in benefit may be one in bias."
        )


def negative_controls(results: Analysed) -> str | None:
    """What they found, and any calibrated effect, for the first screen."""
    if not (count := len(numbers(results, harms=False))):
        return None
    failed = len(results.findings.failed_controls)
    verb = "show" if failed > 1 else "shows"
    text = f"Of {count} negative controls, {failed or 'none'} {verb} an effect."
    if count == 1:
        text = f"The negative control shows {'an' if failed else 'no clear'} effect."
    if not failed:
        text += " That does not rule out a bias."
    for comparison in results.comparisons:
        if (calibrated := comparison.relative(Statistic.CALIBRATED)).has_interval:
            own = results.findings.scale
            shown = wording.interval(calibrated, own).spelt_out("")
            text += (
                f" Calibrated by them, the {own.name}{by_arm.with_arm(comparison)} moves from "
                f"{wording.number(own.transform(comparison.average.estimate))} to {shown}."
            )
    return text
