"""What was imputed, what that costs in precision, and how the imputations were pooled."""

import math
from collections.abc import Iterator

import numpy as np

from tauforest.analysis.findings import Findings
from tauforest.analysis.results import Results
from tauforest.report import answers, repeats, wording
from tauforest.report.blocks import Block, Cell, Items, Table, Text
from tauforest.report.sections.arms import stacked

_LEFT_OUT = {
    "curves": "the adjusted curves",
    "risk_groups": "the effects by baseline risk",
    "targeting": "the check of the ranking",
    "sensitivity": "the benchmarks for unmeasured confounding",
    "calibration": "the figure of predicted and observed outcomes",
    "hazards": "the check of proportional hazards",
    "thresholds": "the check of thresholds",
    "shape": "the check of the Weibull shape",
}


def imputations(results: Results) -> Iterator[Block]:
    """Nothing, unless the results are pooled."""
    about, pooling = results.cohort.about, results.shared.pooling
    if pooling is None:
        return
    yield Text(
        f"Each of the {about.n_imputations} imputations was analysed on its own. The estimates and "
        "tests in this report are pooled, so they allow for the uncertainty of the imputed values. "
        "They are only as good as the imputation model, which must have the outcome, the treatment "
        "and their interactions: one without those hides differences between patients."
    )
    if results.all_findings.arms:
        yield from stacked(
            results.comparisons, lambda own: [_information(own)], "missing-information"
        )
    else:
        yield _information(results)
    if about.imputed:
        yield _imputed(results)
    else:
        yield Text("The imputations do not differ in any column that is used.")
    notes = [
        "Quarters, rankings and overlap are formed within each imputation, and then pooled. So a "
        "patient may be in different groups, and groups' counts are means.",
        "The baseline table's medians and counts, and the figures by covariate, show recorded "
        "values only. Standardised differences and chances of treatment are means over the "
        "imputations.",
        "effects.csv has no doubly robust scores: their mean would hide the imputations' variance.",
    ]
    each = [own.pooling.left_out for own in results.all_findings.comparisons if own.pooling]
    if left_out := dict.fromkeys(name for names in each for name in names):
        parts = wording.listed(_LEFT_OUT.get(name, name) for name in left_out)
        notes.append(f"Left out, since the imputations differ too much to pool them: {parts}.")
    yield Items(notes)


def _information(results: Results) -> Table:
    findings, scale = results.findings, answers.second_scale(results)
    effects: list[list[Cell]] = [
        [answers.tau_heading(results), wording.interval(findings.average, results.scale)]
    ]
    shares = [findings.average["fmi"]]
    if scale and (absolute := findings.absolute.get(findings.measure or "")):
        effects.append([scale.heading, scale.cell(absolute)])
        shares.append(absolute["fmi"])
    cells = [f"{share:.1%}" if math.isfinite(share) else "" for share in shares]
    return Table(
        "missing-information",
        "The fraction of missing information is about the share of an estimate's variance that is "
        "due to the missing values. It is uncertain with few imputations, and overstated with few "
        "clusters."
        + " More imputations would narrow these intervals: make as many as that is in percent."
        * _are_too_few(results),
        ["Effect", "Pooled estimate", "Missing information"],
        [[*row, cell] for row, cell in zip(effects, cells, strict=True)],
    )


def _are_too_few(results: Results) -> bool:
    """Do the imputations add more to a main effect's variance, in percent, than their number?"""

    def variances(findings: Findings) -> list[float]:
        absolute = findings.absolute.get(results.findings.measure or "", findings.average)
        return [findings.average["se"] ** 2, absolute["se"] ** 2]

    within = np.mean([variances(own.findings) for own in results.imputations], axis=0)
    total = np.array(variances(results.findings))
    return bool(np.any(100 * (total - within) > len(results.imputations) * total))


def _imputed(results: Results) -> Table:
    about, n = results.cohort.about, len(results.cohort.used)
    caption = f"The values that were imputed, among the {repeats.size(results.cohort)} in use."
    if not about.has_original:
        caption += (
            " The table lacks the original data, so a value that all imputations agree on counts "
            "as recorded."
        )
    rows: list[list[Cell]] = [
        [results.labels.name(name), str(results.disclosure.rough(count, out_of=n))]
        for name, count in about.imputed.items()
    ]
    return Table("imputed", caption, ["Column", "Patients"], rows)
