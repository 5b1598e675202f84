"""The report on a saved model in a second cohort."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Tally, is_withheld
from tauforest.analysis.validation import Validated
from tauforest.analysis.withholding import shown_validation
from tauforest.report import answers, arms_validation, causes, counts, outcome, overlap, wording
from tauforest.report.blocks import Block, Items, Plot, Table, Text
from tauforest.report.comparison import comparison_rows, standardised_differences
from tauforest.report.document import Document
from tauforest.report.effect_figures import agreement_figure
from tauforest.report.outcome import Measured
from tauforest.report.sections import cohort, methods, ranking
from tauforest.report.sections.opening import answered
from tauforest.report.sections.rule import gain, value_table
from tauforest.report.summary import settings_in_use
from tauforest.report.withheld import nothing_to_show
from tauforest.tables.table import listing


def validation_document(each: list[Validated]) -> Document:
    """All of the report on these comparisons, with its figures not yet drawn."""
    each = shown_validation(each)
    check = each[0]  # all share the patients, the control's outcome and the rule
    about, scale = check.cohort.about, outcome.measured(check.measure, check)
    varies = wording.has_interval(check.targeting.calibration_slope)
    sections = {
        "Case mix": _case_mix(check),
        f"Calibration of the outcome {_without(check)}": _risk(check, scale),
        "Calibration of the difference, and the ranking": arms_validation.calibration(each)
        if len(each) > 1
        else ranking.judged(check.targeting, scale, check, varies),
        "The rule": _rule(check, scale),
        "Patients and follow-up": _patients(check),
        "Methods": _methods(check, scale),
        "Data, settings and versions": methods.provenance(check),
    }
    if is_withheld(check.effect):
        descriptive = ("Case mix", "Patients and follow-up", "Data, settings and versions")
        sections = {heading: sections[heading] for heading in descriptive}
    title = f"{outcome.question(check)}: validation in {about.file_name}"
    opening = answered(_answers(each), _cautions(check), check)
    parts = {heading: list(blocks) for heading, blocks in sections.items()}
    return Document(check.settings.title or title, list(opening), parts)


def summarise_validation(each: list[Validated]) -> dict[str, Any]:
    """The content of summary.json. Differences are treated less control, on the `measure`."""
    each = shown_validation(each)
    check, found = each[0], list(map(_of_one_comparison, each))
    by_arm = dict(zip(check.cohort.about.arm_labels[1:], found, strict=False))
    return {
        "n_used": counts.used(check.cohort).all,
        "measure": check.measure,
        **({"comparisons": by_arm} if by_arm else found[0]),
        "rule": check.rule and {"sentences": check.rule.sentences, "value": check.rule.value},
        "settings": settings_in_use(check),
        "headline": list(_answers(each).values()),
        "warnings": _cautions(check),
    }


def _of_one_comparison(check: Validated) -> dict[str, Any]:
    return {
        "effect": check.effect,
        "risk_slope": check.risk_slope,
        "risk_error": check.risk_error,
        "calibration_slope": check.targeting.calibration_slope,
        "calibration_error": check.calibration_error,
        "autoc": check.targeting.autoc,
        "qini": check.targeting.qini,
    }


def _without(check: Validated) -> str:
    cohort = check.cohort
    return f"with {cohort.about.control}" if cohort.has_several_arms else "without treatment"


def _answers(each: list[Validated]) -> dict[str, str]:
    check = each[0]
    if is_withheld(check.effect):
        return nothing_to_show(check)
    about, scale = check.cohort.about, outcome.measured(check.measure, check)
    predicted = check.effect["estimate"] - check.calibration_error["estimate"]
    sentences = {
        "Effect in this cohort": (
            f"{about.treated} versus {about.control}: the adjusted difference in {scale.name} is "
            f"{scale.spelt_out(check.effect)}. The model predicted {scale.amount(predicted)}, "
            f"which {_agrees(check.calibration_error, 0)}."
        ),
        f"Outcome {_without(check)}": (
            f"With {about.control}, observed less predicted {scale.name.removeprefix('the ')} is "
            f"{scale.spelt_out(check.risk_error)}, so the ideal of 0 "
            f"{_agrees(check.risk_error, 0)}. The calibration slope is "
            f"{wording.interval(check.risk_slope).spelt_out()}, so the ideal of 1 "
            f"{_agrees(check.risk_slope, 1)}."
        ),
        "Ranking": ranking.verdict(check.targeting, scale, check),
    }
    if len(each) > 1:
        sentences["Effect in this cohort"] = arms_validation.effects(each)
        sentences["Ranking"] = arms_validation.verdict(each)
    if check.rule and check.rule.is_selective:
        sentences["Rule"] = f"{answers.rule_itself(check.rule)} {gain(check.rule, scale, check)}"
    elif check.rule and len(each) > 1:
        sentences["Rule"] = "The model has no rule that picks among the arms."
    elif check.rule:
        lead = "The model has no rule that picks out patients, which leaves treating all or none."
        sentences["Rule"] = f"{lead} {answers.all_or_none(check.effect, scale, check)}"
    if advice := causes.with_caveat(sentences.get("Rule"), check):
        sentences["Rule"] = advice
    return sentences


def _agrees(effect: Any, ideal: float) -> str:
    if not wording.has_interval(effect):
        return "cannot be judged"
    fits = effect["lower"] <= ideal <= effect["upper"]
    return "is compatible with these data" if fits else "is at odds with these data"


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
        cohort.BASELINE_CAPTION,
        ["Covariate", "This cohort", "The model's cohort", "SMD"],
        comparison_rows(X, [is_new, ~is_new], tally_of, shifts, check, rules),
    )


def _risk(check: Validated, scale: Measured) -> Iterator[Block]:
    groups = pd.DataFrame.from_dict(check.risk_groups, "index").dropna(subset="predicted")
    if groups.empty:
        yield Text("There are too few patients to judge it by quarter.")
        return
    unit = ", %" if scale.is_share else f", {scale.unit}" * bool(scale.unit)
    yield Table(
        "risk-calibration",
        f"{wording.capitalised(scale.name)} with {check.cohort.about.control}, by quarter of the "
        "prediction. Observed values are adjusted for who was treated in this cohort.",
        ["Quarter", f"Predicted{unit}", f"Observed{unit}"],
        [
            [name, scale.amount(predicted, False), scale.cell(check.risk_groups[name])]
            for name, predicted in groups["predicted"].items()
        ],
    )
    if groups["estimate"].count() > 1:
        yield Plot(
            "risk-calibration",
            "Each quarter's 95% interval should reach the diagonal.",
            partial(
                agreement_figure, scale.factor * groups, scale.name.removeprefix("the ") + unit
            ),
        )


def _rule(check: Validated, scale: Measured) -> Iterator[Block]:
    if check.rule and check.rule.is_selective:
        yield Text("The rule was chosen in the model's own cohort, and is only applied here.")
        yield Items(check.rule.sentences)
        yield value_table(check.rule.tree_value, scale, "The rule", check)


def _patients(check: Validated) -> Iterator[Block]:
    yield from cohort.rows(check)
    yield Text(" ".join([*overlap.gap_sentences(check), overlap.population(check)]))
    yield from cohort.outcomes(check)


def _methods(check: Validated, scale: Measured) -> Iterator[Block]:
    modelled = "the chance of treatment and the outcome were"
    if check.settings.propensity is not None:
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
            "incidence" if check.cohort.about.competing else "scores",
        ),
        ("Calibration is the least-squares fit of these scores on the predictions", None),
        ("The ranking of patients was judged by AUTOC and Qini", "ranking"),
    ]
    yield from methods.paragraph([*sentences, *methods.closing(check)])
