"""The overall effect on both scales."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tauforest.analysis.results import Results
from tauforest.report import outcome, repeats, wording
from tauforest.report.answers import tau_heading, why_no_absolute
from tauforest.report.blocks import Block, Cell, Plot, Table, Text
from tauforest.report.cohort_figures import adjusted_survival_figure


def overall(results: Results) -> Iterator[Block]:
    """The crude and the adjusted effect, the absolute effects, and the adjusted curves."""
    findings, scale, about = results.findings, results.scale, results.cohort.about
    effects = {"Crude": findings.crude, "Adjusted": findings.average}
    if findings.support.effect:
        effects["Adjusted, in the patients with overlap"] = findings.support.effect
    yield Text(f"{outcome.direction(results, scale)} Throughout, brackets hold 95% intervals.")
    yield Table(
        "relative-effect",
        f"The crude estimate compares the arms as they are. Adjusted: {findings.estimand}",
        ["Estimate", tau_heading(results), "p"],
        [
            [name, wording.interval(effect, scale), wording.bare_p_value(effect["p_value"])]
            for name, effect in effects.items()
        ],
    )
    who = "all patients" if results.supported.all() else "all patients with overlap"
    if findings.absolute:
        yield _absolute_table(results, who)
    elif about.has_competing_events:
        yield Text(
            f"There is no survival difference and no Kaplan-Meier curve: "
            f"{why_no_absolute(results)}. The {scale.name} is cause-specific: it compares the arms "
            "among the patients who have had no event of any kind so far."
        )
    if findings.curves:
        curve = "cumulative incidence of" if about.competing else "share without"
        yield Plot(
            "adjusted-incidence" if about.competing else "adjusted-survival",
            f"The {curve} {outcome.event_name(results)} if {who} had been in one arm, or in "
            "the other. Bands are pointwise 95% intervals, and may overlap where the difference "
            "is clear.",
            partial(adjusted_survival_figure, results, findings.curves),
        )


def _absolute_table(results: Results, who: str) -> Table:
    about, effects = results.cohort.about, results.findings.absolute
    event = outcome.event_name(results)
    has_nnt, rows = any("nnt" in effect for effect in effects.values()), []
    has_nnt = has_nnt and not repeats.risk_is_per(results.cohort)
    for name, effect in effects.items():
        scale = outcome.measured(name, results)
        words = wording.capitalised(scale.name.removeprefix("the "))
        if about.competing:  # the caption names the event
            words = words.replace(f" of {event} ", " ", 1).replace(f" to {event} ", " ", 1)
        row: list[Cell] = [words, scale.level(effect["treated"]), scale.level(effect["control"])]
        rows.append([*row, scale.cell(effect), *([_number_needed(effect)] if has_nnt else [])])
    caption = f"The outcome if {who} had been in one arm, or in the other (doubly robust)."
    columns = ["Measure", about.treated, about.control, "Difference"]
    if has_nnt:
        caption += (
            " Differences in percent are in points. NNT is the number needed to treat for one "
            "outcome to change, in the direction of the difference."
        )
    if about.competing:
        caption += f" All concern {event}. Time lost runs from that event to the period's end."
    return Table("absolute-effects", caption, columns + ["NNT"] * has_nnt, rows)


def _number_needed(effect: Mapping[str, Any]) -> str:
    if not math.isfinite(effect.get("nnt", math.inf)) or not wording.has_interval(effect):
        return ""
    most = effect["nnt_upper"]
    upper = f"{math.ceil(most):,}" if math.isfinite(most) else "no limit"
    return f"{math.ceil(effect['nnt']):,} ({math.ceil(effect['nnt_lower']):,} to {upper})"
