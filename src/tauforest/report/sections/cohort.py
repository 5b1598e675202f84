"""The patients: who was used, for how long they were followed, and how the arms differ."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, rounded
from tauforest.analysis.results import Analysed, Results
from tauforest.report import (
    causes,
    cohort_figures,
    counts,
    dose,
    outcome,
    overlap,
    repeats,
    wording,
)
from tauforest.report.arm_figures import chances_figure
from tauforest.report.blocks import Block, Cell, Items, Plot, Table, Text
from tauforest.report.comparison import comparison_rows, traits
from tauforest.report.markers import balance_figure
from tauforest.report.reading import weights_sentence
from tauforest.report.style import COLUMN_WIDTH
from tauforest.tables.causes import LEAST_EVENTS
from tauforest.tables.table import clean_name, listing

MIN_DESCRIBED = 10  # patients without overlap, before we say what sets them apart
_LEAST_SPREAD = 0.05  # of an arm's chance between patients, for a figure of several arms
BASELINE_CAPTION = (
    "Medians (quartiles), or counts (percent of those with a known value). Quartiles are rounded, "
    "and rare levels pooled. SMD is the standardised mean difference; beyond 0.1 it matters."
)


def rows(of: Analysed) -> Iterator[Block]:
    """The rows used and left out, the follow-up, and how the table was read."""
    cohort, about = of.cohort, of.cohort.about
    yield _flow_table(of)
    if of.settings.exact_counts:
        text = "This report shows exact counts. Check it against your own disclosure rules."
        yield Text(text, "warning")
    names = ", ".join(map(of.labels.name, cohort.X))
    sentences = [f"Adjusted for: {names}. Patients with a missing covariate are kept."]
    if cohort.groups is not None:
        sentences.append(
            f"Intervals allow for dependence within the {len(set(cohort.groups)):,} values of "
            f"{about.roles['cluster']}, which is {'also' if about.adjusts_for_cluster else 'not'} "
            "adjusted for as a confounder."
        )
    if cohort.weights is not None:
        sentences += [weights_sentence(cohort), "Estimates are weighted, and counts are not."]
    if cohort.dose is not None:
        sentences.append(dose.halves(of))
    yield Text(" ".join(sentences))
    notes = [f"The column {name} is left out: {why}." for name, why in about.unused_columns.items()]
    notes += causes.how_read(about, of.labels)
    if notes := notes + list(map(of.disclosure.sentence, about.notes)):
        yield Items(notes)


def outcomes(of: Analysed) -> Iterator[Block]:
    """Figures of the outcome by arm, before any adjustment."""
    cohort, hides = of.cohort, not of.settings.exact_counts
    if "time" in cohort.used and "cutoff" not in cohort.used:
        if cohort.about.competing:
            yield from _crude_incidence(of)
        elif not cohort.about.has_competing_events:
            yield Plot(
                "kaplan-meier",
                "Kaplan-Meier estimates at round times, before any adjustment."
                + " Points are at least five events apart, or none." * hides,
                partial(cohort_figures.crude_curves_figure, of),
            )
    elif isinstance(cohort.y, pd.Series) and cohort.events is None:
        yield Plot(
            "outcomes",
            f"The share of each {'arm' if cohort.dose is None else 'group'} with each outcome, "
            "before any adjustment. The ends take in all outcomes beyond them."
            + " Neighbours with few patients are joined."
            * hides,
            partial(cohort_figures.frequency_figure, of),
        )
    if of.settings.baseline:
        yield Plot(
            "alluvial",
            "Each ribbon leads from a starting score to a later one, and its width is the share of "
            "the arm that made this move." + " Moves of under five patients are left out." * hides,
            partial(cohort_figures.alluvial_figure, of, clean_name(of.settings.baseline)),
        )


def patients(results: Results) -> Iterator[Block]:
    """`rows`, then `outcomes`."""
    yield from rows(results)
    yield from outcomes(replace(results, cohort=results.cohort.recorded.first_events))


def balance(results: Results) -> Iterator[Block]:
    """The baseline table, and how alike the weights of the absolute effects make the arms."""
    cohort, each = results.cohort, overlap.balance_tables(results)
    terms = reduce(np.maximum, map(pd.DataFrame.abs, each)) if len(each) > 1 else each[0]
    tally_of, sides = (
        partial(counts.covariate_tally, results),
        [cohort.treatment == k for k in cohort.arms],
    )
    largest = (
        f" It is the largest of any arm's against {cohort.about.control}." * cohort.has_several_arms
    )
    yield Table(
        "baseline",
        f"{BASELINE_CAPTION}{largest} The weights are those of the absolute effects, over the "
        "patients with overlap. An SMD that would give away a small count is left out."
        + " Imputed values count as missing here, but not in the SMDs."
        * bool(results.imputations),
        ["Covariate", *cohort.arms.values(), "SMD", "SMD, weighted"],
        comparison_rows(cohort.X, sides, tally_of, terms, results),
    )
    after = terms["after"].abs().sort_values(ascending=False)
    if len(apart := after.index[after > 0.1]):
        yield Text(
            f"After weighting, the arms still differ by more than 0.1 in "
            f"{listing(apart, 10, quote=False)}. There, the adjustment leans on the model of the "
            "outcome."
        )
    elif after.notna().any():
        yield Text("After weighting, no covariate differs by more than 0.1.")
    if len(each) > 1 and _is_estimated(results):
        yield _balance_by_arm(each, results)
    if _is_estimated(results) and terms.count().all():
        yield Plot(
            "balance",
            "The covariates in which the arms differ most. Left of the dotted line is balanced.",
            partial(balance_figure, terms.dropna(how="all"), COLUMN_WIDTH),
        )


def common_support(results: Results) -> Iterator[Block]:
    """Who has counterparts in the other arms."""
    cohort, findings, chances = (
        results.cohort,
        overlap.gap_sentences(results),
        results.nuisances.chances,
    )
    odds = chances / np.bincount(cohort.treatment)
    fate, arms = "were almost bound to", odds.argmax(axis=1)
    if cohort.has_several_arms:
        fate, arms = "could hardly", odds.argmin(axis=1)
    for k, arm in cohort.arms.items():
        bound = (arms == k) & ~results.supported
        if bound.sum() >= MIN_DESCRIBED and (words := traits(bound, results.supported, results)):
            findings.append(
                f"Those who {fate} get {arm} differ from the patients with overlap "
                f"mainly in {wording.listed(words)}."
            )
    marked = " They are marked in effects.csv." if findings else ""
    yield Text(overlap.population(results) + marked)
    if findings:
        yield Items(findings)
    is_even = np.ptp(np.quantile(chances, [0.02, 0.98], axis=0), axis=0).max() < _LEAST_SPREAD
    if _is_estimated(results) and cohort.has_several_arms and is_even:
        yield Text("The estimated chance of each arm is nearly the same for all, as in a trial.")
    elif _is_estimated(results) and cohort.has_several_arms:
        yield Plot(
            "propensity",
            "A patient can be compared in all arms where, in every panel, both curves are above "
            "zero. The further apart they lie, the more that arm depended on the covariates.",
            partial(chances_figure, cohort, chances),
        )
    elif _is_estimated(results):
        yield Plot(
            "propensity",
            "The arms can be compared where both curves are above zero. The further apart they "
            "lie, the more the choice of treatment depended on the covariates.",
            partial(cohort_figures.propensity_figure, cohort, results.propensity),
        )


def _balance_by_arm(each: list[pd.DataFrame], results: Results) -> Table:
    def largest(sizes: pd.Series) -> str:
        return f"{sizes.abs().max():.2f}, in {sizes.abs().idxmax()}" if sizes.count() else ""

    arms = results.cohort.about.arms
    return Table(
        "balance-by-arm",
        f"Each arm's largest SMD against {arms[0]}.",
        ["Arm", "As observed", "After weighting"],
        [
            [arm, largest(terms["before"]), largest(terms["after"])]
            for arm, terms in zip(arms[1:], each, strict=True)
        ],
        n_labels=3,
    )


def _is_estimated(results: Results) -> bool:
    """Do the chances of the arms differ between patients?"""
    return bool(np.ptp(results.propensity, axis=0).any())


def _crude_incidence(of: Analysed) -> Iterator[Block]:
    cohort = of.cohort
    steps = " Points are at least five events apart, or none, so a curve may end early."
    how = "by Aalen and Johansen's estimator, at round times and before any adjustment."
    how += steps * (not of.settings.exact_counts)
    yield Plot(
        "aalen-johansen",
        f"The cumulative incidence of {outcome.event_name(of)}, {how}",
        partial(cohort_figures.crude_curves_figure, of),
    )
    swapped = cohort.of_causes(cohort.competing_codes)
    if swapped.y["event"].sum() >= LEAST_EVENTS:
        yield Plot(
            "aalen-johansen-competing",
            "The same for a competing event of any kind.",
            partial(
                cohort_figures.crude_curves_figure, replace(of, cohort=swapped), "a competing event"
            ),
        )


def _flow_table(of: Analysed) -> Table:
    cohort, about, rules = of.cohort, of.cohort.about, of.disclosure
    sizes = {"In the file": counts.in_the_file(cohort, rules)}
    sizes |= {f"Left out: {why}": n for why, n in counts.left_out(cohort, rules).items()}
    sizes["Used"] = counts.used(cohort)
    if cohort.events is not None:
        sizes[f"Used, with {about.event}"] = counts.events(cohort, rules)
    if about.competing:
        for value, n in counts.competing_events(cohort, rules).items():
            sizes[f"Used, with a competing event: {causes.value_name(value, about, of.labels)}"] = n
        sizes["Used, censored"] = counts.censored(cohort, rules)
        if cohort.used["event"].hasnans:
            sizes["Used, with the event imputed"] = counts.imputed_events(cohort, rules)
    arms = cohort.arms if cohort.dose is None else {}
    has_unknown = bool(arms and sizes["In the file"].unknown.high)
    lines: list[list[Cell]] = [
        [label, *map(str, [*(n.arms[k] for k in arms), *[n.unknown] * has_unknown, n.all])]
        for label, n in sizes.items()
    ]
    if patients := repeats.patients_by_arm(cohort):
        by_arm, everyone = [patients[k] for k in arms], f"{cohort.patients.max() + 1:,}"
        lines.append(["Patients with a row in use", *by_arm, *[""] * has_unknown, everyone])
    caption = (
        "So that no patient can be singled out, a count from one to four is shown as <5, and a "
        "count that would give it away as a range."
        + " The rows of so few patients have a higher limit."
        * (rules.most_rows >= MIN_COUNT)
    ) * (not of.settings.exact_counts)
    if "time" in cohort.used:
        followed = cohort.recorded.first_events
        y, arm = followed.coded_y, followed.treatment
        by_arm = [_follow_up(y[arm == k], of) for k in arms]
        lines.append(["Median follow-up", *by_arm, *[""] * has_unknown, _follow_up(y, of)])
        caption = "A competing event is no loss to follow-up. " * bool(about.competing) + caption
        caption = f"Follow-up is by Kaplan-Meier, with censoring as the event. {caption}"
    columns = ["Rows", *arms.values(), *["Arm unknown"] * has_unknown, "All"]
    return Table("patients", caption.strip(), columns, lines)


def _follow_up(y: pd.DataFrame, of: Analysed) -> str:
    if math.isinf(median := describe.median_follow_up(y)):
        return "not reached"
    per, label = outcome.time_axis(median, of)
    if per > 1:
        return f"{median / per:.1f} {label.lower()}"
    return f"{rounded(median, y['time']):,g} {of.settings.time_unit or ''}".strip()
