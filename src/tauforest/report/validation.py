"""The report on a saved model in a second cohort."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import counts, describe
from tauforest.analysis.balance import standardised_differences
from tauforest.analysis.disclosure import Tally
from tauforest.analysis.validation import Validated
from tauforest.estimates.estimand import By, Estimand, Group, Statistic
from tauforest.estimates.table import Answer
from tauforest.estimates.verdicts import Direction
from tauforest.report import advice, causes, outcome, overlap, wording
from tauforest.report.blocks import Block, Items, Plot, Table, Text
from tauforest.report.comparison import comparison_rows
from tauforest.report.document import Document
from tauforest.report.effect_figures import agreement_figure
from tauforest.report.outcome import Measured
from tauforest.report.sections import cohort, methods, ranking
from tauforest.report.sections.opening import answered
from tauforest.report.sections.rule import value_table
from tauforest.report.summary import by_comparison, settings_in_use
from tauforest.report.terms import say, terms
from tauforest.report.withheld import is_all_withheld, nothing_to_show
from tauforest.tables.table import listing


def validation_document(check: Validated) -> Document:
    """All of the report, with its figures not yet drawn."""
    check = check.shown
    about, scale = check.cohort.about, _scale(check)

    def varies(comparison: Validated) -> bool:
        return comparison.summed_up(Statistic.CALIBRATION_SLOPE).has_interval

    sections = {
        "Case mix": _case_mix(check),
        f"Calibration of the outcome {say(terms(check).untreated, check)}": _risk(check, scale),
        "Calibration of the difference, and the ranking": chain(
            ranking.judged(check, scale, varies),
            ranking.predicted_and_observed(check, scale, varies),
        ),
        "The rule": _rule(check, scale),
        "Patients and follow-up": _patients(check),
        "Methods": _methods(check, scale),
        "Data, settings and versions": methods.provenance(check),
    }
    if is_all_withheld(check):
        descriptive = ("Case mix", "Patients and follow-up", "Data, settings and versions")
        sections = {heading: sections[heading] for heading in descriptive}
    title = f"{outcome.question(check)}: validation in {about.file_name}"
    opening = answered(_answers(check), _cautions(check), check)
    parts = {heading: list(blocks) for heading, blocks in sections.items()}
    return Document(check.settings.title or title, list(opening), parts)


def summarise_validation(check: Validated) -> dict[str, Any]:
    """The content of summary.json. Differences are treated less control, on the `measure`."""
    check = check.shown
    measure, rule = check.findings.measure, check.findings.rule
    return {
        "n_used": counts.used(check.cohort).all,
        "measure": measure and measure.name,
        **by_comparison(check, _of_one_comparison),
        "rule": rule and {"sentences": rule.sentences, "value": rule.value},
        "settings": settings_in_use(check),
        "headline": list(_answers(check).values()),
        "warnings": _cautions(check),
    }


def _of_one_comparison(comparison: Validated) -> dict[str, Any]:
    kinds = (
        Statistic.CALIBRATION_SLOPE,
        Statistic.CALIBRATION_ERROR,
        Statistic.AUTOC,
        Statistic.QINI,
    )
    return {
        "effect": comparison.absolute,
        "risk_slope": _of_risk(comparison, Statistic.CALIBRATION_SLOPE),
        "risk_error": _of_risk(comparison, Statistic.CALIBRATION_ERROR),
        **{kind.value: comparison.summed_up(kind) for kind in kinds},
    }


def _scale(check: Validated) -> Measured:
    assert check.findings.measure is not None  # a model is validated by its absolute effects
    return outcome.measured(check.findings.measure, check)


def _untreated(check: Validated) -> Estimand:
    return check.comparisons[0].difference.sides[1]


def _of_risk(check: Validated, statistic: Statistic) -> Answer:
    return check.table[_untreated(check).but(statistic=statistic)]


def _answers(check: Validated) -> dict[str, str]:
    if is_all_withheld(check):
        return nothing_to_show(check)
    about, scale, words, rule = check.cohort.about, _scale(check), terms(check), check.findings.rule
    slope, error = (
        _of_risk(check, kind) for kind in (Statistic.CALIBRATION_SLOPE, Statistic.CALIBRATION_ERROR)
    )
    sentences = {
        "Effect in this cohort": " ".join(
            _effect(comparison, scale) for comparison in check.comparisons
        )
        + words.unadjusted,
        f"Outcome {say(words.untreated, check)}": (
            f"With {about.control}, observed less predicted {scale.name.removeprefix('the ')} is "
            f"{scale.spelt_out(error)}, so the ideal of 0 {_agrees(error, 0)}. "
            f"The calibration slope is {wording.interval(slope).spelt_out()}, so the ideal of 1 "
            f"{_agrees(slope, 1)}."
        ),
        "Ranking": " ".join(ranking.verdict(comparison, scale) for comparison in check.comparisons),
    }
    if rule is None:
        return sentences
    text = f"The model has no rule that {words.picks}, which leaves {words.uniform}. "
    text += advice.best_arm(scale, check)
    if rule.is_selective:
        text = f"{advice.rule_itself(rule)} {advice.rule_gain(rule, scale, check)}"
    return sentences | {"Rule": advice.with_caveat(text, check) or text}


def _effect(comparison: Validated, scale: Measured) -> str:
    effect = comparison.table[comparison.difference]
    error = comparison.summed_up(Statistic.CALIBRATION_ERROR)
    versus = say(terms(comparison).versus, comparison)
    text = f"{versus} adjusted difference in {scale.name} is {scale.spelt_out(effect)}."
    if effect.withheld:
        return text
    predicted = scale.amount(effect.estimate - error.estimate)
    return f"{text} The model predicted {predicted}, which {_agrees(error, 0)}."


def _agrees(effect: Answer, ideal: float) -> str:
    if not effect.has_interval:
        return "cannot be judged"
    return (
        "is at odds with these data"
        if Direction.of(effect, ideal)
        else "is compatible with these data"
    )


def _cautions(check: Validated) -> list[str]:
    warnings = [*causes.direction_warning(check), *overlap.overlap_warnings(check)]
    if len(beyond := check.beyond_range[check.beyond_range != ""]):
        commonest = check.labels.name(beyond.str.split("; ").explode().mode().iloc[0])
        warnings.append(
            f"For {check.disclosure.rough(len(beyond), len(check.supported))} patients a "
            f"covariate, most often {commonest}, lies beyond the range that the model knows."
        )
    return warnings


def _case_mix(check: Validated) -> Iterator[Block]:
    X = pd.concat([check.cohort.X, check.development], ignore_index=True)
    is_new = np.arange(len(X)) < len(check.cohort.X)
    weights = np.append(describe.sampling_weights(check.cohort), check.development_weights)
    theirs = is_new.sum() + np.asarray(check.development_rules.patients)
    patients, exact = np.append(check.cohort.patients, theirs), check.settings.exact_counts
    rules = replace(check.development_rules, patients=patients, exact_counts=exact)
    shifts = standardised_differences(X, is_new, weights, weights, check, rules)[["before"]]

    def tally_of(name: str) -> Tally:
        return rules.tally(counts.levels_of(X[name], rules), arms=is_new)

    sizes = shifts["before"].abs().sort_values(ascending=False)
    if len(apart := sizes.index[sizes > 0.25]):
        terms = listing(apart, 10, quote=False)
        yield Text(f"The cohorts differ by over a quarter of a standard deviation in {terms}.")
    yield Table(
        "case-mix",
        f"{cohort.BASELINE_CAPTION} SMD is the standardised mean difference; beyond 0.1 it "
        "matters.",
        ["Covariate", "This cohort", "The model's cohort", "SMD"],
        comparison_rows(X, [is_new, ~is_new], tally_of, shifts, check, rules),
    )


def _risk(check: Validated, scale: Measured) -> Iterator[Block]:
    untreated, unit = _untreated(check), scale.of_a_level
    means = check.table.by_group(
        untreated.but(statistic=Statistic.PREDICTED), Group(By.BASELINE_RISK)
    )
    quarters = {
        group.level: (mean.estimate, check.table[untreated.but(group=group)])
        for group, mean in means.items()
        if pd.notna(mean.estimate)
    }
    if not quarters:
        yield Text("There are too few patients to judge it by quarter.")
        return
    yield Table(
        "risk-calibration",
        f"{wording.capitalised(scale.name)} with {check.cohort.about.control}, by quarter of the "
        "prediction. Observed values are adjusted for who was treated in this cohort.",
        ["Quarter", f"Predicted{unit}", f"Observed{unit}"],
        [
            [name, scale.amount(mean, False), scale.cell(seen)]
            for name, (mean, seen) in quarters.items()
        ],
    )
    points = pd.DataFrame({"predicted": mean} | seen.row() for mean, seen in quarters.values())
    if points["estimate"].count() > 1:
        yield Plot(
            "risk-calibration",
            "Each quarter's 95% interval should reach the diagonal.",
            partial(
                agreement_figure, scale.factor * points, scale.name.removeprefix("the ") + unit
            ),
        )


def _rule(check: Validated, scale: Measured) -> Iterator[Block]:
    if (rule := check.findings.rule) and rule.is_selective:
        yield Text("The rule was chosen in the model's own cohort, and is only applied here.")
        yield Items(rule.sentences)
        yield value_table(scale, "The rule", check)


def _patients(check: Validated) -> Iterator[Block]:
    yield from cohort.rows(check)
    yield Text(" ".join([*overlap.gap_sentences(check), overlap.population(check)]))
    yield from cohort.outcomes(check)


def _methods(check: Validated, scale: Measured) -> Iterator[Block]:
    modelled = "the chance of treatment and the outcome were"
    if check.settings.chance is not None:
        modelled = "the chance of treatment was known, and the outcome was"
    sentences: list[methods.Sentence] = [
        (
            f"We applied a model that was fitted to {len(check.development):,} patients, "
            f"unchanged, to {len(check.cohort.used):,} others",
            "forests",
        ),
        (
            f"Among those, {modelled} modelled afresh by cross-fitting, to give doubly robust "
            f"scores for {scale.name}",
            outcome.curve_terms(check).scores,
        ),
        ("Calibration is the least-squares fit of these scores on the predictions", None),
        ("The ranking of patients was judged by AUTOC and Qini", "ranking"),
    ]
    yield from methods.paragraph([*sentences, *methods.closing(check)])
