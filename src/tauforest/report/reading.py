"""How a table was read, in sentences that let the user check it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tauforest.analysis import counts, describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.labels import Labels
from tauforest.estimates.rounding import cut_text
from tauforest.fit.doses import shown_doses
from tauforest.inputs.clusters import effective_rows
from tauforest.report import repeats, wording
from tauforest.report.causes import how_read
from tauforest.tables.cohort import Cohort


def reading(cohort: Cohort, rules: Disclosure) -> list[str]:
    """The arms, the events, the rows left out, the covariates, and the table's notes."""
    about, arms = cohort.about, counts.used(cohort)
    rules = replace(rules, patients=cohort.patients)

    def by_arm(n: counts.ByArm) -> str:
        parts = (f"{n.arms[k]} with {cohort.arms[k]}" for k in counts.keys(cohort))
        return ", ".join(parts) or str(n.all)

    whose = {k: f" of {n} patients" for k, n in repeats.patients_by_arm(cohort).items()}
    sizes = {
        k: f"{name} ({arms.arms[k]} {repeats.rows(cohort)}{whose.get(k, '')})"
        for k, name in cohort.arms.items()
    }
    lines = [f"{wording.listed(text for k, text in sizes.items() if k)} versus {sizes[0]}."]
    if cohort.dose is not None:
        low, *_, high = map(cut_text, shown_doses(cohort.dose))
        span = f"from {low} to {high} {about.dose_unit or ''}".strip()
        lines = [f"Doses in {about.roles['dose']} ({arms.all} rows): nearly all are {span}."]
    if cohort.events is not None:
        lines.append(f"Events ({about.event}): {by_arm(counts.events(cohort, rules))}.")
    for label, n in counts.competing_events(cohort, rules).items():
        lines.append(f"Competing events ({about.roles['event']} = {label}): {by_arm(n)}.")
    lines += how_read(about, Labels())
    if isinstance(cohort.y, pd.Series) and cohort.y.dtype == "category":
        lines.append(f"Outcome levels: {' < '.join(cohort.y.cat.categories)}.")
    for reason, n in counts.left_out(cohort, rules).items():
        known = f" ({by_arm(n)})" if any(count.number for count in n.arms.values()) else ""
        lines.append(f"Rows left out: {n.all}, {reason}{known}.")
    if cohort.weights is not None:
        lines.append(weights_sentence(cohort))
    kinds = [
        f"{name} ({column.nunique()} levels)" if column.dtype == "category" else name
        for name, column in cohort.X.items()
    ]
    lines.append(f"Covariates, which must all date from before treatment: {', '.join(kinds)}.")
    lines += [f"Column {name!r} is left out: {why}." for name, why in about.unused_columns.items()]
    remarks = [*about.notes, *(f"Warning: {warning}" for warning in about.warnings)]
    return lines + list(map(rules.sentence, remarks))


def effective_sizes(cohort: Cohort) -> dict[str, int]:
    """The effective sample size under the sampling weights: of all rows, and of each arm."""
    by_arm = {key: _effective_size(cohort, [arm]) for arm, key in counts.keys(cohort).items()}
    return {"all": _effective_size(cohort, list(cohort.arms))} | by_arm


def _effective_size(cohort: Cohort, arms: list[int]) -> int:
    weights = describe.sampling_weights(cohort)[np.isin(cohort.treatment, arms)]
    return effective_rows(weights)


def weights_sentence(cohort: Cohort) -> str:
    """What the cohort's sampling weights cost in precision."""
    about, arms = cohort.about, cohort.arms
    sizes = ", ".join(f"{_effective_size(cohort, [k]):,} with {name}" for k, name in arms.items())
    which = "weights for the time before the landmark"
    if "weights" in about.roles:
        which = f"sampling weights in {about.roles['weights']}"
    return (
        f"The {which} leave an effective sample size of "
        f"{_effective_size(cohort, list(arms)):,} ({sizes})."
    )
