"""The overall effect on both scales."""

import math
from collections.abc import Iterator
from functools import partial

from tauforest.analysis.asking import WITH_OVERLAP
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import Statistic
from tauforest.estimates.table import Answer
from tauforest.inference.estimate import number_needed
from tauforest.report import answers, by_arm, dose, outcome, population, repeats, wording
from tauforest.report.blocks import Block, Plot, Table, Text
from tauforest.report.by_arm import Row
from tauforest.report.cohort_figures import adjusted_survival_figure
from tauforest.report.designs import design
from tauforest.report.terms import say, terms


def overall(results: Results) -> Iterator[Block]:
    """The crude and the adjusted effect, and the absolute effects."""
    findings, scale, first = results.findings, results.scale, results.comparisons[0]
    yield Text(f"{outcome.direction(results, scale)} Throughout, brackets hold 95% intervals.")
    if dose.is_bent(results):
        yield Text(
            "The response is no straight line. This slope, and those by patient and by subgroup, "
            "are averages over the doses that those patients got.",
            "note",
        )
    yield from design(results).all_pairs(results)
    caption = say(terms(results).crude, results, estimand=first.facts.estimand)
    yield by_arm.table(results, "relative-effect", caption, _relative_rows)
    who = population.who(results)
    if first.tau.but(measure=findings.measure) in results.table and findings.measure:
        yield _absolute_table(results, who)
    elif findings.measure is None:
        yield Text(
            f"There is no survival difference and no Kaplan-Meier curve: "
            f"{answers.why_no_absolute(results)}. The {scale.name} is cause-specific: it compares "
            "the arms among the patients who have had no event of any kind so far."
        )


def adjusted_curves(results: Results) -> Iterator[Plot]:
    """For times."""
    if results.findings.curve:
        curve, who = outcome.curve_terms(results), population.who(results)
        yield Plot(
            f"adjusted-{curve.name}",
            f"The {curve.of} {outcome.event_name(results)} if {who} had been in one arm, or in "
            f"{terms(results).another}. Below are the differences. " + terms(results).bands,
            partial(adjusted_survival_figure, results),
        )


def _relative_rows(comparison: Results) -> Iterator[Row]:
    effects = {
        "Crude": comparison.relative(Statistic.CRUDE),
        "Adjusted": comparison.average,
        "Adjusted, in the patients with overlap": comparison.table.get(
            comparison.tau.but(group=WITH_OVERLAP)
        ),
    }
    for name, effect in effects.items():
        if effect:
            cells = {
                answers.tau_heading(comparison, s): wording.interval(effect, s)
                for s in comparison.scales
            }
            yield {"Estimate": name, **cells, "p": wording.bare_p_value(effect)}


def _absolute_table(results: Results, who: str) -> Table:
    about, measures = results.cohort.about, results.findings.measures
    has_nnt = any(m.is_share for m in measures) and not repeats.risk_is_per(results.cohort)
    heading, meaning = (
        ("NNT", "the number needed to treat")
        if results.settings.better
        else ("One in", "the number of patients")
    )

    def rows(comparison: Results) -> Iterator[Row]:
        for measure in measures:
            scale = outcome.measured(measure, comparison)
            difference = comparison.tau.but(measure=measure)
            levels = (scale.level(comparison.table[side]) for side in difference.sides)
            row: Row = {"Measure": wording.capitalised(scale.brief)}
            row |= zip(
                [say(terms(comparison).this_arm, comparison), about.control], levels, strict=True
            )
            row["Difference"] = scale.cell(comparison.table[difference])
            yield row | (
                {heading: _number_needed(comparison.table[difference])}
                if has_nnt and measure.is_share
                else {}
            )

    caption = (
        f"The outcome if {who} had been in one arm, or in {terms(results).another} (doubly robust)."
    )
    if has_nnt:
        caption += (
            f" Differences in percent are in points. {heading} is {meaning} for one "
            "outcome to change, in the direction of the difference."
        )
    caption += outcome.curve_terms(results).note.format(event=outcome.event_name(results))
    return by_arm.table(results, "absolute-effects", caption, rows)


def _number_needed(effect: Answer) -> str:
    number, least, most = number_needed(effect.estimate, effect.lower, effect.upper).values()
    if not (math.isfinite(number) and effect.has_interval):
        return ""
    upper = f"{math.ceil(most):,}" if math.isfinite(most) else "no limit"
    return f"{math.ceil(number):,} ({math.ceil(least):,} to {upper})"
