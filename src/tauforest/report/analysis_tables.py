"""The tables of one analysis, as data frames of text."""

import numpy as np
import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import MIN_COUNT, Count, rounded
from tauforest.analysis.results import Results
from tauforest.report import counts, wording
from tauforest.report.effect_figures import METHODS


def flow_table(results: Results) -> pd.DataFrame:
    """The rows in the file, left out and used, by arm."""
    cohort, about, rules = results.cohort, results.cohort.about, results.disclosure
    lines = {"In the file": counts.in_the_file(cohort, rules)}
    lines |= {f"Left out: {why}": n for why, n in counts.left_out(cohort, rules).items()}
    lines["Used"] = counts.used(cohort)
    if cohort.events is not None:
        lines[f"Used, with {about.event}"] = counts.events(cohort, rules)
    table = pd.DataFrame(
        [[label, *map(str, n)] for label, n in lines.items()],
        columns=["Rows", about.treated, about.control, "Arm unknown", "All"],
    )
    return table if lines["In the file"].unknown.high else table.iloc[:, [0, 1, 2, 4]]


def baseline_table(results: Results) -> pd.DataFrame:
    """Medians with quartiles, or counts, by arm; and what is missing in each."""
    cohort = results.cohort
    arms = [cohort.treatment == 1, cohort.treatment == 0]
    lines = []
    for name, column in cohort.X.items():
        tally, known = counts.covariate_tally(results, name), column.notna().to_numpy()
        if describe.is_continuous(column):
            lines.append([name, *(_quartiles(column, arm) for arm in arms)])
        else:
            groups = describe.pooled(column)
            for level in groups.cat.categories:
                rows = (groups == level).to_numpy()
                cells = [_with_share(tally(rows & arm), tally(known & arm)) for arm in arms]
                lines.append([f"{name}: {level}", *cells])
        if not known.all():
            cells = [_with_share(tally(~known & arm), tally(arm)) for arm in arms]
            lines.append([f"{name}: {describe.MISSING}", *cells])
    return pd.DataFrame(lines, columns=["Covariate", cohort.about.treated, cohort.about.control])


def absolute_table(results: Results) -> pd.DataFrame:
    """Both arms' adjusted outcomes and their difference, by measure."""
    lines, about = [], results.cohort.about
    for measure, effect in results.findings.absolute.items():
        name = measure[0].upper() + measure[1:]
        if "time" in about.roles or "lower" in about.roles:
            name = f"{name} {results.settings.time_unit or ''}".strip()
        arms = [effect["treated"], effect["control"]]
        if measure.startswith(("risk", "survival", "share")) and np.isfinite(arms).all():
            limits = f"{100 * effect['lower']:.1f} to {100 * effect['upper']:.1f}"
            limits = limits if wording.has_interval(effect) else "no interval"
            difference = f"{100 * effect['estimate']:.1f} points ({limits})"
            lines.append([name, *(f"{share:.1%}" for share in arms), difference])
        else:
            lines.append([name, *map(wording.number, arms), wording.with_interval(effect)])
    columns = ["Measure", about.treated, about.control, "Difference (95% interval)"]
    return pd.DataFrame(lines, columns=columns)


def compared_table(results: Results) -> pd.DataFrame:
    """The middle and the spread of the patients' effects, by method."""
    lines = []
    for method, tau in results.compared.assign(calibrated=results.effects).items():
        low, middle, high = results.scale.transform(tau).quantile([0.05, 0.5, 0.95])
        span = f"{wording.number(low)} to {wording.number(high)}"
        lines.append([METHODS[method][0], wording.number(middle), span])
    return pd.DataFrame(lines, columns=["Forest", f"Median {results.scale.name}", "Middle 90%"])


def _with_share(count: Count, among: Count) -> str:
    if count.may_be_small or among.may_be_small:
        return str(count)
    return f"{count} ({count.middle / max(among.middle, 1):.0%})"


def _quartiles(column: pd.Series, rows: np.ndarray) -> str:
    if column[rows].count() < MIN_COUNT:
        return "too few"
    # Each is rounded as far as it needs, which could put two close ones out of order.
    quartiles = sorted(rounded(q, column) for q in column[rows].quantile([0.25, 0.5, 0.75]))
    low, middle, high = map(describe.cut_text, quartiles)
    return f"{middle} ({low} to {high})"
