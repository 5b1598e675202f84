"""Dandl and co-authors' results, in our tables' layout. published_values/ gives the credit."""

from pathlib import Path

import pandas as pd

from tauforest.studies.contrasts import CONTRASTS
from tauforest.studies.variants import published_name

FOLDER = Path(__file__).parent / "published_values"
CELL = ["setup", "overlay", "family", "n", "p"]


def published_means(source: str) -> pd.DataFrame:
    """Mean MSE and its standard error by cell and method, in the `paper` or the `blended` study."""
    if source == "paper":
        means = pd.read_csv(FOLDER / "published_means.csv")
    else:
        means = pd.read_csv(FOLDER / "published_means_blended.csv")
        means = means.assign(overlay=True, family="normal")
        means.loc[means["honest"], "method"] += "_honest"
    means = means.rename(columns={"mean_mse": "published", "se": "published_se"})
    return means[[*CELL, "method", "published", "published_se"]]


def beside_published(ours: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Our means or ratios with the published ones, where any exist. A variant gets its method's."""
    keys = ours[ours.columns.intersection(published.columns)].copy()
    for column in keys.columns.difference(CELL):
        keys[column] = keys[column].map(published_name)
    matched = keys.merge(published, how="left").set_index(ours.index)
    return ours.join(matched.drop(columns=keys.columns))


def modelled_ratios() -> pd.DataFrame:
    """The paper's Tables 2-4, with their intervals."""
    return pd.read_csv(FOLDER / "published_ratios.csv").assign(overlay=True)


def published_ratios(source: str) -> pd.DataFrame:
    """The mixed model's ratios for the main study; elsewhere, ratios of the published means."""
    means = published_means(source).pivot(index=CELL, columns="method", values="published")
    ratios = pd.concat(
        {(a, b): means[a] / means[b] for a, b in CONTRASTS if a in means and b in means},
        names=["numerator", "denominator"],
    )
    if source == "paper":
        ratios.update(modelled_ratios().set_index(ratios.index.names)["ratio"])
    return ratios.dropna().rename("published").reset_index()
