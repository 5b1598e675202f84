"""Each cause's relative and absolute effect, side by side."""

from collections.abc import Iterator

from tauforest.analysis.findings import ALL_COMPETING, ANY_EVENT, AbsoluteEffect, Effect
from tauforest.analysis.results import Results
from tauforest.report import dose, outcome, wording
from tauforest.report.answers import main_scale
from tauforest.report.blocks import Block, Cell, Table, Text
from tauforest.report.causes import cause_names, value_name


def by_cause(results: Results) -> Iterator[Block]:
    """The event of interest, each competing cause, and their sums."""
    findings, about, scale = results.findings, results.cohort.about, main_scale(results)
    if (causes := findings.causes) is None or scale is None:
        return
    ratio, own = results.scale.name, findings.absolute.get(findings.measure or "")
    sides = [about.treated, about.control]
    if doses := results.all_findings.dose:
        sides = [wording.capitalised(dose.amount(at, results)) for at in (doses.high, doses.low)]
    yield Text(
        f"Only a patient's first event counts. A cause-specific {ratio} compares "
        f"{'doses' if doses else 'the arms'} among "
        "those who have had no event so far. A cumulative incidence is the share of all patients "
        "who have that event, so it also falls where another cause strikes sooner."
    )

    def row(name: str, effect: Effect | None, absolute: AbsoluteEffect | None) -> list[Cell]:
        cells: list[Cell] = [name, wording.interval(effect, results.scale) if effect else ""]
        if absolute is None:
            return cells + ["not estimable", "", ""] * (own is not None)
        levels = [scale.level(absolute["treated"]), scale.level(absolute["control"])]
        return [*cells, scale.cell(absolute), *levels]

    rows = [row(wording.capitalised(outcome.event_name(results)), findings.average, own)]
    for cause, name in cause_names(results).items():
        rows.append(row(f"Competing: {name}", causes.effects[cause], causes.absolute.get(cause)))
    columns, caption = ["Cause", f"Cause-specific {ratio}"], "Adjusted effects on each cause."
    for total in (ALL_COMPETING, ANY_EVENT) if len(causes.effects) > 1 else (ANY_EVENT,):
        if total in causes.absolute:
            rows.append(row(total.capitalize(), None, causes.absolute[total]))
    if own is not None:
        columns += ["Difference in incidence, points", *sides]
        caption += f" Cumulative incidences are at {scale.name.rpartition(' at ')[2]}."
    if len(rare := about.competing_labels(about.causes[-1])) > 1:
        names = (value_name(value, about, results.labels) for value in rare)
        caption += f" Taken together: {'; '.join(names)}."
    caption += " Intervals are not adjusted for the number of causes."
    yield Table("causes", caption, columns, rows)
