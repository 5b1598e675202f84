"""Each cause's relative and absolute effect, side by side."""

from collections.abc import Iterator

from tauforest.analysis.labels import names_of
from tauforest.analysis.results import Results
from tauforest.report import by_arm, dose, outcome, wording
from tauforest.report.answers import main_scale
from tauforest.report.blocks import Block, Text
from tauforest.report.by_arm import Row
from tauforest.report.causes import cause_names, value_name
from tauforest.report.terms import terms


def by_cause(results: Results) -> Iterator[Block]:
    """The event of interest, each competing cause, and their sums."""
    about, scale, ratio = results.cohort.about, main_scale(results), results.scale.name
    if not about.causes or scale is None:
        return
    yield Text(
        f"Only a patient's first event counts. A cause-specific {ratio} compares "
        f"{terms(results).kinds} among those who have had no event so far. A cumulative incidence "
        "is the share of all patients who have that event, so it also falls where another cause "
        "strikes sooner."
    )
    names: dict[tuple[int, ...], str] = {(0,): outcome.event_name(results)}
    names |= {causes: f"Competing: {name}" for causes, name in cause_names(results).items()}
    sums = (key.causes for key in results.table if len(key.causes) > 1)
    names |= {causes: names_of(results.cohort).outcome(causes) for causes in sums}

    def rows(comparison: Results) -> Iterator[Row]:
        for causes, name in names.items():
            tau = comparison.table.get(comparison.tau.but(causes=causes))
            difference = comparison.difference.but(causes=causes)
            row: Row = {"Cause": wording.capitalised(name)}
            row[f"Cause-specific {ratio}"] = wording.interval(tau, comparison.scale) if tau else ""
            if comparison.absolute:
                row["Difference in incidence, points"] = scale.cell(
                    comparison.table.answer(difference)
                )
                for side in difference.sides:
                    row[dose.heading(side.contrast.strategy, comparison)] = scale.level(
                        comparison.table.answer(side)
                    )
            yield row

    caption = "Adjusted effects on each cause."
    if (measure := results.findings.measure) and results.findings.measures:
        caption += (
            f" Cumulative incidences are at {outcome.duration(measure.horizon or 0, results)}."
        )
    if len(rare := about.competing_labels(about.causes[-1])) > 1:
        caption += (
            f" Taken together: {'; '.join(value_name(v, about, results.labels) for v in rare)}."
        )
    caption += " Intervals are not adjusted for the number of causes."
    yield by_arm.table(results, "causes", caption, rows)
