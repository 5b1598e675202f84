"""Each cause's relative and absolute effect, side by side."""

from collections.abc import Iterator

from tauforest.analysis.findings import ALL_COMPETING, ANY_EVENT, AbsoluteEffect, Effect
from tauforest.analysis.results import Results
from tauforest.report import outcome, wording
from tauforest.report.answers import main_scale
from tauforest.report.blocks import Block, Cell, Table, Text
from tauforest.report.causes import cause_names


def by_cause(results: Results) -> Iterator[Block]:
    """The event of interest, each competing cause, and their sums."""
    findings, about, scale = results.findings, results.cohort.about, main_scale(results)
    if (causes := findings.causes) is None or scale is None:
        return
    ratio, own = results.scale.name, findings.absolute.get(findings.measure or "")
    yield Text(
        f"Only a patient's first event counts. A cause-specific {ratio} compares the arms among "
        "those who have had no event so far. A cumulative incidence is the share of all patients "
        "who have that event, so it also falls where another cause strikes sooner."
    )

    def row(name: str, effect: Effect | None, absolute: AbsoluteEffect | None) -> list[Cell]:
        cells: list[Cell] = [name, wording.interval(effect, results.scale) if effect else ""]
        if absolute is None:
            return cells
        levels = [scale.level(absolute["treated"]), scale.level(absolute["control"])]
        return [*cells, scale.cell(absolute), *levels]

    rows = [row(wording.capitalised(outcome.event_name(results)), findings.average, own)]
    for cause, name in cause_names(results).items():
        name = f"Competing: {name.replace('the other competing events', 'the others')}"
        rows.append(row(name, causes.effects[cause], causes.absolute.get(cause)))
    columns, caption = ["Cause", f"Cause-specific {ratio}"], "Adjusted effects on each cause."
    if own is not None:
        if len(causes.effects) > 1:
            rows.append(row("All competing events", None, causes.absolute[ALL_COMPETING]))
        rows.append(row("Any event", None, causes.absolute[ANY_EVENT]))
        columns += ["Difference in incidence, points", about.treated, about.control]
        caption += f" Cumulative incidences are at {scale.name.rpartition(' at ')[2]}."
    caption += " Intervals are not adjusted for the number of causes."
    yield Table("causes", caption, columns, rows)
