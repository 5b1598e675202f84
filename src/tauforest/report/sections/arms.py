"""The sections that differ with three or more arms. Most stack the tables of the comparisons."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from tauforest.analysis.blanks import has_main_difference
from tauforest.analysis.disclosure import is_withheld
from tauforest.analysis.findings import ANY_EVENT, Groups
from tauforest.analysis.results import Analysed, Results
from tauforest.report import answers, counts, outcome, repeats, several_arms, wording
from tauforest.report.arm_figures import Effects, forest_figure
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.cohort_figures import adjusted_survival_figure
from tauforest.report.sections import causes, checks, overall, patients, ranking
from tauforest.report.several_arms import among, holm

MOST_DRAWN = 4  # comparisons on each line of a forest plot
UNADJUSTED = "Intervals are not adjusted for the number of arms."


def stacked(
    each: Iterable[Any],
    section: Callable[[Any], Iterable[Block]],
    name: str,
    most: int | None = None,
) -> Iterator[Table]:
    """The table of this `name` in each comparison's `section`, as one, with `most` rows of each."""
    tables = {
        own.cohort.about.treated: block
        for own in each
        for block in section(_as_this_arm(own))
        if isinstance(block, Table) and block.name == name
    }
    if not tables:
        return
    fullest = max(tables.values(), key=lambda table: (len(table.columns), len(table.caption)))
    rows: list[list[Cell]] = [
        ["" if k else arm, *row, *[""] * (len(fullest.columns) - len(row))]
        for arm, table in tables.items()
        for k, row in enumerate(table.rows[:most])
    ]
    yield Table(name, fullest.caption, ["Arm", *fullest.columns], rows, fullest.n_labels + 1)


def _as_this_arm(own: Analysed) -> Analysed:
    about = replace(own.cohort.about, treated="This arm")
    return replace(own, cohort=replace(own.cohort, about=about))


def at_a_glance(results: Results) -> Table:
    """For the first screen: each arm's outcome, and its effects against the control."""
    about, sizes, shared = results.cohort.about, counts.used(results.cohort).arms, results.shared
    scale, second = answers.main_scale(results), answers.second_scale(results)
    effects = [own.findings.absolute.get(shared.measure or "") for own in results.comparisons]
    control = next((own for own in effects if own and not is_withheld(own)), effects[0])
    ratio = (
        f"Cause-specific {results.scale.name}" if about.competing else answers.tau_heading(results)
    )
    rows: list[dict[str, Cell]] = [{"Arm": about.control, "Patients": str(sizes[0])}]
    for own in results.comparisons:
        findings = own.findings
        row: dict[str, Cell] = {
            "Arm": own.cohort.about.treated,
            "Patients": str(sizes[own.cohort.arm]),
        }
        if scale and control:
            effect, name = (
                findings.absolute[findings.measure or ""],
                scale.name.removeprefix("the "),
            )
            rows[0][wording.capitalised(name)] = scale.level(control["control"])
            row[wording.capitalised(name)] = scale.level(effect["treated"])
            row |= {scale.heading: scale.cell(effect)} if second else {}
        row[ratio] = wording.interval(findings.average, results.scale)
        if scale and findings.causes and findings.causes.absolute:
            row["Any event: difference, points"] = scale.cell(findings.causes.absolute[ANY_EVENT])
        rows.append(row)
    among_whom = ""
    if control and not results.supported.all():
        among_whom = (
            f" Outcomes are of {counts.supported(results)} {repeats.counted(results.cohort)} who "
            "could have had any arm."
        )
    return Table(
        "arms",
        f"Each arm against {about.control}, adjusted for the covariates.{among_whom} Brackets hold "
        "95% intervals, which are not adjusted for the number of arms.",
        list(rows[-1]),
        [[row.get(column, "") for column in rows[-1]] for row in rows],
    )


def overall_effects(results: Results) -> Iterator[Block]:
    """The forest plot, all pairs, the curves, and the crude and the absolute effects."""
    cohort, each, shared = results.cohort, results.comparisons, results.shared
    absolute = answers.second_scale(results) if shared.absolute else None
    arm = replace(cohort, about=replace(cohort.about, treated="that arm"))
    yield Text(outcome.direction(replace(results, cohort=arm), results.scale))
    lines: list[tuple[str, Effects]] = [
        (
            own.cohort.about.treated,
            {
                own.cohort.arm: (
                    own.findings.average,
                    own.findings.absolute.get(shared.measure or ""),
                )
            },
        )
        for own in each
    ]
    yield Plot(
        "arms",
        f"Each arm against {cohort.about.control}, with 95% intervals."
        + (f" The difference is in {absolute.name}." if absolute else ""),
        partial(forest_figure, lines, cohort, results.scale, absolute),
    )
    yield _pairs(results)
    if all(own.findings.curves for own in each):
        who = "all patients" if results.supported.all() else "all patients with overlap"
        curve = "cumulative incidence of" if cohort.about.competing else "share without"
        yield Plot(
            "adjusted-incidence" if cohort.about.competing else "adjusted-survival",
            f"The {curve} {outcome.event_name(results)} if {who} had been in each arm. Bands would "
            "hide the curves; the tables have intervals.",
            partial(adjusted_survival_figure, results, *(own.findings.curves for own in each)),
        )
    for table in stacked(each, overall.overall, "relative-effect"):
        yield replace(
            table,
            caption=f"Against {cohort.about.control}. The crude estimate compares the arms as they "
            "are. The adjusted one compares patients with the same covariates, with most weight on "
            "those who could well have got any arm. Its p is not adjusted for the number of arms.",
        )
    for table in stacked(each, overall.overall, "absolute-effects"):
        yield replace(table, caption=f"{table.caption} {UNADJUSTED}")


def _pairs(results: Results) -> Table:
    arms, measure = results.cohort.arms, results.shared.measure or ""
    absolute = answers.second_scale(results) if results.shared.absolute else None
    found = [
        (own.cohort.arm, 0, own.findings.average, own.findings.absolute.get(measure))
        for own in results.comparisons
    ]
    found += [(p.arm, p.versus, p.effect, p.absolute) for p in among(results).pairs]
    adjusted, rows = holm([effect["p_value"] for _, _, effect, _ in found]), []
    for (arm, versus, effect, difference), p in zip(found, adjusted, strict=True):
        row: list[Cell] = [arms[arm], arms[versus], wording.interval(effect, results.scale)]
        row += map(wording.bare_p_value, (effect["p_value"], p))
        rows.append(row + ([absolute.cell(difference)] if absolute and difference else []))
    return Table(
        "pairs",
        f"All pairs of arms, in one population. Only the p by Holm's method allows for there being "
        f"{len(found)} pairs, which is stricter than the first screen's allowance for the "
        f"comparisons with {arms[0]}."
        + (f" The difference is in {absolute.name}." if absolute else ""),
        ["Arm", "Versus", answers.tau_heading(results), "p", "p, Holm"]
        + ([absolute.heading] if absolute else []),
        rows,
        n_labels=2,
    )


def by_cause(results: Results) -> Iterator[Block]:
    """Each arm's effect on each cause."""
    for block in causes.by_cause(results.comparisons[0]):
        if isinstance(block, Text):
            yield block
    for table in stacked(results.comparisons, causes.by_cause, "causes"):
        yield replace(table, caption=f"{table.caption} Nor are they for the number of arms.")


def by_patient(results: Results) -> Iterator[Block]:
    """How far each arm's effect differs between patients, and where it does, along what."""
    each, scale, absolute = results.comparisons, results.scale, answers.second_scale(results)
    absolute = absolute if "control" in results.patients else None
    yield Text(
        "effects.csv has every patient's estimates for every arm, each from models that were "
        "fitted without that patient."
    )
    adjusted, rows = holm([own.findings.heterogeneity_p_value for own in each]), []
    for own, p in zip(each, adjusted, strict=True):
        tau = scale.transform(own.effects) if answers.tau_varies(own) else None
        row: list[Cell] = [own.cohort.about.treated, _span(tau, wording.number)]
        row += map(wording.bare_p_value, (own.findings.heterogeneity_p_value, p))
        if absolute:
            row.append(_span(answers.differences(own), partial(absolute.amount, with_unit=False)))
        if is_withheld(own.findings.average):
            row[1:] = ["withheld"] * (len(row) - 1)
        elif absolute and not has_main_difference(own.findings):
            row[-1] = "withheld"
        rows.append(row)
    yield Table(
        "spread",
        f"Where the estimates of 90% of the patients lie, against {results.cohort.about.control}. "
        f"The test is of one {scale.name} for all patients; Holm's p allows for the number of arms."
        + " Absolute differences vary even then, because baseline risks do."
        * bool(absolute),
        ["Arm", answers.tau_heading(results), "p", "p, Holm"]
        + ([absolute.heading] if absolute else []),
        rows,
    )
    for own in several_arms.telling_arms(results)[several_arms.MOST_DESCRIBED :]:
        yield Text(several_arms.who_gains(own))
    for own in several_arms.varying_arms(results):
        about = own.cohort.about
        for block in patients.by_patient(own):
            if isinstance(block, Plot) and block.name == "dependence":
                caption = f"For {about.treated} against {about.control}. {block.caption}"
                yield replace(block, name=f"dependence-{own.cohort.arm}", caption=caption)
    yield Text(patients.marker_sentence(each[0]))


def _span(values: pd.Series | None, as_text: Callable[[float], str]) -> str:
    if values is None:
        return "alike for all"
    return "{} to {}".format(*map(as_text, values.quantile([0.05, 0.95])))


def lines_by_group(found: dict[int, Groups], names: dict[str, str]) -> list[tuple[str, Effects]]:
    """For a forest plot: each group under its name, with each arm's effects in it."""
    return [
        (name, {arm: (own.effects[key], own.absolute.get(key)) for arm, own in found.items()})
        for key, name in names.items()
    ]


def by_risk(results: Results) -> Iterator[Block]:
    """Each arm's effects by quarter of baseline risk. The quarters are the same for all arms."""
    cohort, second = results.cohort, answers.second_scale(results)
    found = {own.cohort.arm: g for own in results.comparisons if (g := own.findings.risk_groups)}
    if not found:
        return
    what = "risk of the event" if cohort.about.event else "outcome"
    tests = [f"{wording.p_value(own.p_value)} for {cohort.arms[k]}" for k, own in found.items()]
    yield Text(
        f"The patients with overlap are grouped by their {what} with {cohort.about.control}, as "
        f"all covariates predict it in models fitted to other patients. A test that the quarters "
        f"have the same {results.scale.name} gives {wording.listed(tests)}, not adjusted for the "
        "number of arms."
    )
    if len(found) <= MOST_DRAWN:
        names = patients.risk_names(next(iter(found.values())))
        yield Plot(
            "risk-groups",
            f"Each arm against {cohort.about.control}, by quarter of the predicted {what}."
            + (f" The difference is in {second.name}." if second else ""),
            partial(forest_figure, lines_by_group(found, names), cohort, results.scale, second),
        )
    yield from stacked(results.comparisons, patients.by_risk, "risk-groups")


def rankings(results: Results) -> Iterator[Block]:
    """Each arm's ranking of the patients, on held-out folds."""
    scale, control = answers.main_scale(results), results.cohort.about.control
    ranked = [own for own in results.comparisons if own.findings.targeting]
    if scale is None or not ranked:
        return
    yield Text(
        f"For each arm, patients are ranked by its predicted effect against {control}, by models "
        f"that were fitted to other patients. {UNADJUSTED}"
    )
    yield Text(
        ranking_verdict({own.cohort.about.treated: own.findings.targeting for own in ranked})
    )
    yield from stacked(results.comparisons, ranking.ranking, "ranking")


def ranking_verdict(by_arm: dict[str, Any]) -> str:
    """Which arms' `Targeting` is borne out, which is contradicted, and which is neither."""
    verdicts: dict[str, list[str]] = {}
    for name, targeting in by_arm.items():
        words = "neither bear out nor contradict"
        if targeting and targeting.autoc["lower"] > 0:
            words = "bear out"
        elif targeting and targeting.autoc["upper"] < 0:
            words = "contradict"
        verdicts.setdefault(words, []).append(name)
    return " ".join(
        f"The outcomes {words} the ranking for {wording.listed(names)}."
        for words, names in verdicts.items()
    )


def confounding(results: Results) -> Iterator[Block]:
    """Each arm's E-values, and the two confounders that would move its effect most."""
    each, scale = results.comparisons, results.scale
    if results.settings.propensity is not None:
        yield from checks.confounding(each[0])
        return
    rows: list[list[Cell]] = [
        [
            own.cohort.about.treated,
            wording.interval(own.findings.average, scale),
            *map(wording.number, own.findings.e_value),
        ]
        for own in each
        if own.findings.e_value and wording.has_interval(own.findings.average)
    ]
    if rows:
        yield Table(
            "e-values",
            f"To explain an arm's effect against {results.cohort.about.control} away, a hidden "
            "confounder would have to be tied to both the arm and the outcome by risk ratios of "
            "the E-value's size. An interval that includes no effect already has the E-value 1.",
            ["Arm", answers.tau_heading(results), "E-value", "E-value of the interval"],
            rows,
        )
    yield from stacked(each, checks.confounding, "sensitivity", most=2)
