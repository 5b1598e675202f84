"""What was imputed, what that costs in precision, and how the imputations were pooled."""

from collections.abc import Iterator

import numpy as np

from tauforest.analysis.results import Results
from tauforest.report import answers, by_arm, repeats, wording
from tauforest.report.blocks import Block, Cell, Items, Table, Text
from tauforest.report.by_arm import Row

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
    about, pooling = results.cohort.about, results.findings.pooling
    if pooling is None:
        return
    yield Text(
        f"Each of the {about.n_imputations} imputations was analysed on its own. The estimates and "
        "tests in this report are pooled, so they allow for the uncertainty of the imputed values. "
        "They are only as good as the imputation model, which must have the outcome, the treatment "
        "and their interactions: one without those hides differences between patients."
    )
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
    if pooling.left_out:
        parts = wording.listed(_LEFT_OUT.get(name, name) for name in pooling.left_out)
        notes.append(f"Left out, since the imputations differ too much to pool them: {parts}.")
    yield Items(notes)


def _information(results: Results) -> Table:
    def rows(comparison: Results) -> Iterator[Row]:
        effects = [
            (
                answers.tau_heading(comparison),
                wording.interval(comparison.average, comparison.scale),
                comparison.average,
            )
        ]
        if (scale := answers.second_scale(comparison)) and comparison.absolute:
            effects.append((scale.heading, scale.cell(comparison.absolute), comparison.absolute))
        for name, cell, answer in effects:
            share = f"{answer.fmi:.1%}" if answer.fmi is not None and answer.fmi >= 0 else ""
            yield {"Effect": name, "Pooled estimate": cell, "Missing information": share}

    caption = (
        "The fraction of missing information is about the share of an estimate's variance that is "
        "due to the missing values. It is uncertain with few imputations, and overstated with few "
        "clusters."
    )
    if any(map(_are_too_few, results.comparisons)):
        caption += (
            " More imputations would narrow these intervals: make as many as that is in percent."
        )
    return by_arm.table(results, "missing-information", caption, rows)


def _are_too_few(results: Results) -> bool:
    """Do the imputations add more to a main effect's variance, in percent, than their number?"""

    def variances(imputation: Results) -> list[float]:
        return [imputation.average.se**2, (imputation.absolute or imputation.average).se ** 2]

    within = np.mean([variances(imputation) for imputation in results.imputations], axis=0)
    total = np.array(variances(results))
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
