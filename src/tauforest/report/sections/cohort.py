"""The patients: who was used, for how long they were followed, and how the arms differ."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from tauforest.analysis import counts, describe
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.balance import balance_tables
from tauforest.analysis.results import Results
from tauforest.estimates.rounding import rounded
from tauforest.inputs.limits import MIN_COUNT
from tauforest.report import causes, cohort_figures, dose, outcome, repeats
from tauforest.report.blocks import Block, Cell, Flow, Items, Plot, Stage, Table, Text
from tauforest.report.comparison import comparison_rows
from tauforest.report.markers import balance_figure
from tauforest.report.reading import weights_sentence
from tauforest.report.sections.support import is_estimated
from tauforest.report.style import COLUMN_WIDTH
from tauforest.report.terms import pooling_terms, say, terms
from tauforest.tables.causes import LEAST_EVENTS
from tauforest.tables.table import clean_name, listing

BASELINE_CAPTION = (
    "Medians (quartiles), or counts (percent of those with a known value). Quartiles are rounded, "
    "and rare levels pooled."
)


def rows(results: Analysed) -> Iterator[Block]:
    """The rows used and left out, the follow-up, and how the table was read."""
    cohort, about = results.cohort, results.cohort.about
    yield _flow(results)
    yield _flow_table(results)
    if results.settings.exact_counts:
        text = "This report shows exact counts. Check it against your own disclosure rules."
        yield Text(text, "warning")
    names = ", ".join(map(results.labels.name, cohort.X))
    sentences = [f"Adjusted for: {names}. Patients with a missing covariate are kept."]
    if cohort.groups is not None:
        sentences.append(
            f"Intervals allow for dependence within the {len(set(cohort.groups)):,} values of "
            f"{about.roles['cluster']}, which is {'also' if about.adjusts_for_cluster else 'not'} "
            "adjusted for as a confounder."
        )
    if "strata" in about.roles:
        sentences.append(
            f"The intervals of averages allow for the strata in {about.roles['strata']}."
        )
    if cohort.weights is not None:
        sentences += [weights_sentence(cohort), "Estimates are weighted, and counts are not."]
    yield Text(" ".join(sentences) + dose.halves(results))
    notes = [f"The column {name} is left out: {why}." for name, why in about.unused_columns.items()]
    notes += causes.how_read(about, results.labels)
    if notes := notes + list(map(results.disclosure.sentence, about.notes)):
        yield Items(notes)


def outcomes(results: Analysed) -> Iterator[Block]:
    """Figures of the outcome by arm, before any adjustment."""
    cohort = results.cohort
    if "time" in cohort.used and "cutoff" not in cohort.used:
        if cohort.about.competing:
            yield from _crude_incidence(results)
        elif not cohort.about.has_competing_events:
            yield Plot(
                "kaplan-meier",
                "Kaplan-Meier estimates at round times, before any adjustment."
                + _unless_exact(" No step has one to four events.", results),
                partial(cohort_figures.crude_curves_figure, results),
            )
    elif isinstance(cohort.y, pd.Series) and cohort.events is None:
        yield Plot(
            "outcomes",
            f"The share of each {terms(results).part} with each outcome, "
            "before any adjustment. The ends take in all outcomes beyond them."
            + _unless_exact(" Neighbours with few patients are joined.", results),
            partial(cohort_figures.frequency_figure, results),
        )
    if results.settings.baseline:
        yield Plot(
            "alluvial",
            "Each ribbon leads from a starting score to a later one, and its width is the share of "
            "the arm that made this move."
            + _unless_exact(" Moves of under five patients are left out.", results),
            partial(cohort_figures.alluvial_figure, results, clean_name(results.settings.baseline)),
        )


def patients(results: Results) -> Iterator[Block]:
    """`rows`, then `outcomes`."""
    yield from rows(results)
    yield from outcomes(replace(results, cohort=results.cohort.recorded.first_events))


def balance(results: Results) -> Iterator[Block]:
    """The baseline table, and how far the adjustment frees the treatment from the covariates."""
    cohort, each, words = results.cohort, balance_tables(results), terms(results)
    worst = reduce(np.maximum, map(pd.DataFrame.abs, each)) if each[1:] else each[0]
    sides = [cohort.treatment == k for k in cohort.arms]
    imbalance = say(words.imbalance, results, largest=say(words.largest, results))
    caption = f"{BASELINE_CAPTION}{dose.halves(results)} {imbalance}"
    caption += pooling_terms(results).baseline
    yield Table(
        "baseline",
        caption,
        ["Covariate", *map(words.heading, cohort.arms.values()), *words.imbalances],
        comparison_rows(cohort.X, sides, partial(counts.covariate_tally, results), worst, results),
    )
    after = worst["after"].abs().sort_values(ascending=False)
    if len(apart := after.index[after > 0.1]):
        yield Text(
            f"{words.unbalanced} {listing(apart, 10, quote=False)}. There, the adjustment leans on "
            "the model of the outcome."
        )
    elif after.notna().any():
        yield Text(words.balanced)
    if not is_estimated(results):
        return
    if each[1:]:
        yield _balance_by_arm(each, results)
    if worst.count().all():
        yield Plot(
            "balance",
            f"The covariates {words.least_balanced}. Left of the dotted line is balanced.",
            partial(balance_figure, worst.dropna(how="all"), COLUMN_WIDTH, *words.imbalance_axis),
        )


def _unless_exact(text: str, results: Analysed) -> str:
    return "" if results.settings.exact_counts else text


def _balance_by_arm(each: list[pd.DataFrame], results: Results) -> Table:
    def largest(sizes: pd.Series) -> str:
        return f"{sizes.abs().max():.2f}, in {sizes.abs().idxmax()}" if sizes.count() else ""

    arms = results.cohort.about.arms
    return Table(
        "balance-by-arm",
        f"Each arm's largest SMD against {arms[0]}.",
        ["Arm", "As observed", "After weighting"],
        [
            [arm, largest(shifts["before"]), largest(shifts["after"])]
            for arm, shifts in zip(arms[1:], each, strict=True)
        ],
        n_labels=3,
    )


def _crude_incidence(results: Analysed) -> Iterator[Block]:
    cohort = results.cohort
    steps = " No step has one to four events, so a curve may end early."
    how = "by Aalen and Johansen's estimator, at round times and before any adjustment."
    how += _unless_exact(steps, results)
    yield Plot(
        "aalen-johansen",
        f"The cumulative incidence of {outcome.event_name(results)}, {how}",
        partial(cohort_figures.crude_curves_figure, results),
    )
    swapped = cohort.of_causes(cohort.competing_codes)
    if swapped.y["event"].sum() >= LEAST_EVENTS:
        yield Plot(
            "aalen-johansen-competing",
            "The same for a competing event of any kind.",
            partial(
                cohort_figures.crude_curves_figure,
                replace(results, cohort=swapped),
                "a competing event",
            ),
        )


def _flow(results: Analysed) -> Flow:
    """With the counts of `_flow_table`."""
    cohort, rules, unit = results.cohort, results.disclosure, repeats.rows(results.cohort)
    used, events = counts.used(cohort), cohort.events is not None and counts.events(cohort, rules)
    stages = (
        []
        if cohort.about.emulation
        else [Stage([[f"{counts.in_the_file(cohort, rules).all} {unit} in the file"]])]
    )
    if lost := [f"{n.all}: {why}" for why, n in counts.left_out(cohort, rules).items()]:
        stages.append(Stage([["Left out", *lost]], is_aside=True))
    stages.append(Stage([[f"{used.all} {unit} analysed"]]))
    arms = [
        [cohort.arms[k], f"{used.arms[k]} {unit}"]
        + ([f"{events.arms[k]} with {cohort.about.event}"] if events else [])
        for k in counts.keys(cohort)
    ]
    return Flow(stages + [Stage(arms)] * bool(arms))


def _flow_table(results: Analysed) -> Table:
    cohort, about, rules = results.cohort, results.cohort.about, results.disclosure
    in_the_file = counts.in_the_file(cohort, rules)
    sizes = {} if about.emulation else {"In the file": in_the_file}
    sizes |= {f"Left out: {why}": n for why, n in counts.left_out(cohort, rules).items()}
    sizes["Used"] = counts.used(cohort)
    if cohort.events is not None:
        sizes[f"Used, with {about.event}"] = counts.events(cohort, rules)
    if about.competing:
        for value, n in counts.competing_events(cohort, rules).items():
            sizes[
                f"Used, with a competing event: {causes.value_name(value, about, results.labels)}"
            ] = n
        sizes["Used, censored"] = counts.censored(cohort, rules)
        if cohort.used["event"].hasnans:
            sizes["Used, with the event imputed"] = counts.imputed_events(cohort, rules)
    arms = cohort.arms if counts.keys(cohort) else {}
    lines: list[list[Cell]] = [
        [label, *(str(n.arms[k]) for k in arms), str(n.unknown), str(n.all)]
        for label, n in sizes.items()
    ]
    if patients := repeats.patients_by_arm(cohort):
        by_arm, everyone = [patients[k] for k in arms], f"{cohort.patients.max() + 1:,}"
        lines.append(["Patients with a row in use", *by_arm, "", everyone])
    caption = (
        "So that no patient can be singled out, a count from one to four is shown as <5, and a "
        "count that would give it away is rounded."
    )
    if rules.most_rows >= MIN_COUNT:
        caption += " The rows of so few patients have a higher limit."
    caption = _unless_exact(caption, results)
    if "time" in cohort.used:
        followed = cohort.recorded.first_events
        y, arm = followed.coded_y, followed.treatment
        by_arm = [_follow_up(y[arm == k], results) for k in arms]
        lines.append(["Median follow-up", *by_arm, "", _follow_up(y, results)])
        caption = outcome.curve_terms(results).no_loss + caption
        caption = f"Follow-up is by Kaplan-Meier, with censoring as the event. {caption}"
    columns = [repeats.rows(cohort).capitalize(), *arms.values(), "Arm unknown", "All"]
    if not (arms and in_the_file.unknown.number):
        del columns[-2]
        lines = [[*line[:-2], line[-1]] for line in lines]
    return Table("patients", caption.strip(), columns, lines)


def _follow_up(y: pd.DataFrame, results: Analysed) -> str:
    if math.isinf(median := describe.median_follow_up(y)):
        return "not reached"
    per, label = outcome.time_axis(median, results)
    if per > 1:
        return f"{median / per:.1f} {label.lower()}"
    return f"{rounded(median, y['time']):,g} {results.settings.time_unit or ''}".strip()
