"""A simulation study's tables, formatted for reading."""

import pandas as pd

from tauforest.report.papers.study_labels import FAMILIES, method_label
from tauforest.studies.analysis import geometric_mean

MISSING = "\N{EN DASH}"


def _text(values: pd.Series, spec: str) -> pd.Series:
    return values.map(lambda value: MISSING if pd.isna(value) else format(value, spec))


def _cell_labels(cells: pd.DataFrame) -> dict[str, pd.Series]:
    family = cells["family"].map(FAMILIES)
    return {"Family": family, "Setup": cells["setup"], "N": cells["n"], "P": cells["p"]}


def ratio_overview(rows: pd.DataFrame) -> pd.DataFrame:
    """One contrast at a glance: a column per family, with the published ratio in brackets."""
    star = ((rows["upper"] < 1) | (rows["lower"] > 1)).map({True: "*", False: ""})
    text = _text(rows["ratio"], ".2f") + star + " (" + _text(rows["published"], ".2f") + ")"
    cells = pd.DataFrame(_cell_labels(rows) | {"text": text})
    wide = cells.pivot_table("text", ["Setup", "N", "P"], "Family", "first", sort=False)
    return wide.reset_index()


def ratio_table(rows: pd.DataFrame) -> pd.DataFrame:
    """One contrast: a row per cell, with the published ratio beside ours."""
    interval = _text(rows["lower"], ".3f") + " to " + _text(rows["upper"], ".3f")
    columns = {
        "Ratio": _text(rows["ratio"], ".3f"),
        "95% interval": interval.where(rows["lower"].notna(), "not estimable"),
        "Published": _text(rows["published"], ".3f"),
    }
    return pd.DataFrame(_cell_labels(rows) | columns)


def means_table(means: pd.DataFrame) -> pd.DataFrame:
    ours = _text(means["mse"], ".3f") + " (" + _text(means["se"], ".3f") + ")"
    theirs = _text(means["published"], ".3f") + " (" + _text(means["published_se"], ".3f") + ")"
    columns = {
        "Method": means["method"].map(method_label),
        "Ours (SE)": ours,
        "Published (SE)": theirs.where(means["published"].notna(), MISSING),
        "Ours / published": _text(means["over_published"], ".2f"),
    }
    return pd.DataFrame(_cell_labels(means) | columns)


def geometric_means(cells: pd.DataFrame, value: str, by: pd.Series) -> pd.DataFrame:
    """`value` pooled by `by` (rows) and family (columns), with margins. Empty without values."""
    cells = cells.assign(by=by, family=cells["family"].map(FAMILIES)).dropna(subset=value)
    if cells.empty:
        return pd.DataFrame()
    pooled = cells.pivot_table(value, "by", "family", geometric_mean, margins=True, sort=False)
    table = pooled.apply(_text, spec=".2f").rename_axis(index=by.name, columns=None)
    return table.reset_index()


def coverage_table(cells: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "MSE": _text(cells["mse"], ".3f"),
        "Over best published": _text(cells["over_best"], ".2f"),
        "Pointwise coverage": _text(cells["coverage"], ".0%"),
        "Pointwise width": _text(cells["width"], ".2f"),
        "Overall coverage": _text(cells["overall_coverage"], ".1%"),
        "Test rejects": _text(cells["rejections"], ".1%"),
    }
    return pd.DataFrame(_cell_labels(cells) | columns)
