"""How a table was read, in sentences that let the user check it."""

import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.labels import Labels
from tauforest.report import counts
from tauforest.report.causes import how_read
from tauforest.tables.cohort import Cohort


def reading(cohort: Cohort, rules: Disclosure) -> list[str]:
    """The arms, the events, the rows left out, the covariates, and the table's notes."""
    about, arms = cohort.about, counts.used(cohort)

    def by_arm(n: counts.ByArm) -> str:
        return f"{n.treated} with {about.treated}, {n.control} with {about.control}"

    lines = [f"{about.treated} ({arms.treated} rows) versus {about.control} ({arms.control} rows)."]
    if cohort.events is not None:
        lines.append(f"Events ({about.event}): {by_arm(counts.events(cohort, rules))}.")
    for label, n in counts.competing_events(cohort, rules).items():
        lines.append(f"Competing events ({about.roles['event']} = {label}): {by_arm(n)}.")
    lines += how_read(about, Labels())
    if isinstance(cohort.y, pd.Series) and cohort.y.dtype == "category":
        lines.append(f"Outcome levels: {' < '.join(cohort.y.cat.categories)}.")
    for reason, n in counts.left_out(cohort, rules).items():
        known = f" ({by_arm(n)})" if n.treated.high or n.control.high else ""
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
    weights, treated = describe.sampling_weights(cohort), cohort.treatment == 1
    parts = {"all": weights, "treated": weights[treated], "control": weights[~treated]}
    return {name: round(describe.effective_size(part)) for name, part in parts.items()}


def weights_sentence(cohort: Cohort) -> str:
    """What the cohort's sampling weights cost in precision."""
    about, size = cohort.about, effective_sizes(cohort)
    return (
        f"The sampling weights in {about.roles['weights']} leave an effective sample size of "
        f"{size['all']:,} ({size['treated']:,} with {about.treated}, {size['control']:,} with "
        f"{about.control})."
    )
