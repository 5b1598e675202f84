"""Checks of the base model's assumptions.

A check has a `title`, a sentence on how to `read` it, a `verdict`, whether that is a `concern`,
and either `effects` (by label) or `calibration` (predicted against observed, by arm) to draw.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tauforest.analysis import wording
from tauforest.analysis.nuisances import Nuisances
from tauforest.errors import InputError, NotEstimable
from tauforest.families.links import LINKS
from tauforest.families.registry import get_family
from tauforest.inference.crude import fit_constant
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings

Check = dict[str, Any]
EVENTS_PER_PERIOD = 30


def base_effect(cohort: Cohort, rows: Any = slice(None), **model: Any) -> dict[str, float]:
    """One effect for all `rows`, from `fit_constant` with these of its arguments."""
    optional = {
        "sample_weight": cohort.weights,
        "exposure": cohort.exposure,
        "groups": cohort.groups,
    }
    per_row = {name: model.pop(name, None) for name in ("y", "contrast", "offset")} | optional
    fit = fit_constant(**{k: v[rows] for k, v in per_row.items() if v is not None}, **model)
    return fit.effect.row() | {"penalised": fit.effect.penalised}


def model_checks(
    cohort: Cohort, settings: Settings, nuisances: Nuisances, deviations: np.ndarray
) -> list[Check]:
    """`deviations` are the patients' effects less the overall one. They join the offset, since
    differences between patients would otherwise pass for a change over time."""
    link = get_family(settings.family, settings.link).link
    checker = _Checker(
        cohort, settings.family, link, nuisances, deviations, settings.time_unit or ""
    )
    if settings.family in ("normal", "binomial", "poisson"):
        return [checker.calibration()]
    right_censored = "time" in cohort.used and "cutoff" not in cohort.used
    checks = []
    if link == "cloglog" and right_censored:
        checks.append(checker.proportional_hazards())
    elif isinstance(cohort.y, pd.Series):
        checks.append(checker.thresholds())
    if settings.family == "weibull":
        checks.append(checker.weibull_shape("cox" if right_censored else "transformation"))
    return [check for check in checks if len(check["effects"]) > 1]


@dataclass(frozen=True)
class _Checker:
    cohort: Cohort
    family: str
    link: str
    nuisances: Nuisances
    deviations: np.ndarray
    time_unit: str

    def _effect(self, y: Any, family: str, rows: Any = slice(None)) -> dict[str, float] | None:
        """Robinson's constant effect, or None where these rows cannot give one."""
        v = self.cohort.treatment - self.nuisances.propensity
        offset = self.nuisances.offset + self.deviations * v
        try:
            effect = base_effect(
                self.cohort, rows, y=y, contrast=v, offset=offset, family=family, link=self.link
            )
        except (InputError, NotEstimable):
            return None
        return None if effect["penalised"] else effect

    def proportional_hazards(self) -> Check:
        """Estimates from disjoint periods are asymptotically independent, which gives the test."""
        y = self.cohort.y
        events = y["time"][y["event"] == 1]
        k = int(np.clip(len(events) // EVENTS_PER_PERIOD, 2, 4))
        cuts = np.unique([float(f"{t:.3g}") for t in events.quantile(np.arange(1, k) / k)])
        entry = y["entry"].to_numpy() if "entry" in y else np.zeros(len(y))
        effects = {}
        for start, stop in pairwise([-np.inf, *cuts[cuts > 0], np.inf]):
            rows = (y["time"].to_numpy() > start) & (entry < stop)
            part = y.assign(time=y["time"].clip(upper=stop), event=y["event"] * (y["time"] <= stop))
            if "entry" in y:
                part["entry"] = np.maximum(entry, start)
            label = f"after {start:g}" if stop == np.inf else f"{max(start, 0):g} to {stop:g}"
            label = f"{label} {self.time_unit}".strip()
            if effect := self._effect(part, "cox", rows):
                effects[label] = effect
        tau, se = (np.array([e[key] for e in effects.values()]) for key in ("estimate", "se"))
        p = np.nan
        if len(effects) > 1:
            spread = np.sum(((tau - np.average(tau, weights=se**-2)) / se) ** 2)
            p = stats.chi2.sf(spread, len(effects) - 1)
        verdict = (
            f"The hazard ratio changes over time ({wording.p_value(p)}). Read the overall ratio as "
            "an average, and prefer the absolute effects."
            if p < wording.LEVEL
            else f"There is no clear sign that the hazard ratio changes ({wording.p_value(p)})."
        )
        return {
            "name": "proportional-hazards",
            "title": "Proportional hazards",
            "read": "The model takes the hazard ratio to be the same throughout follow-up, so the "
            "estimates for these periods should agree within their intervals.",
            "verdict": verdict,
            "concern": p < wording.LEVEL,
            "p_value": p,
            "effects": effects,
        }

    def thresholds(self) -> Check:
        y = self.cohort.y
        ordered = y.dtype == "category"
        values = y.cat.codes if ordered else y
        cuts = np.unique(values.quantile([0.1, 0.3, 0.5, 0.7, 0.9], interpolation="lower"))
        if values.nunique() <= 7:
            cuts = np.unique(values)
        effects = {}
        for cut in cuts[cuts < values.max()]:
            label = f"above {y.cat.categories[cut] if ordered else wording.number(cut)}"
            if effect := self._effect((values > cut).to_numpy(int), "ordinal"):
                effects[label] = effect
        lower, upper = ([e[key] for e in effects.values()] for key in ("lower", "upper"))
        apart = max(lower, default=0) > min(upper, default=0)
        return {
            "name": "thresholds",
            "title": "Proportional odds" if self.link == "logit" else "One shift at all thresholds",
            "read": "The model takes the effect to be the same wherever the outcome is cut in two, "
            "so these estimates should agree within their intervals.",
            "verdict": "Some intervals do not overlap: the effect depends on the threshold. Read "
            "the overall effect as an average."
            if apart
            else "The intervals for all thresholds overlap.",
            "concern": apart,
            "effects": effects,
        }

    def weibull_shape(self, flexible: str) -> Check:
        models = {"Weibull baseline": "weibull", "flexible baseline": flexible}
        fits = {label: self._effect(self.cohort.y, family) for label, family in models.items()}
        effects = {label: effect for label, effect in fits.items() if effect}
        estimates, errors = ([e[key] for e in effects.values()] for key in ("estimate", "se"))
        differs = len(effects) == 2 and np.ptp(estimates) > 0.5 * max(errors)
        return {
            "name": "weibull-shape",
            "title": "The Weibull shape",
            "read": "If the Weibull curve describes the times well enough, a flexible baseline "
            "hazard gives nearly the same effect.",
            "verdict": f"They differ by over half a standard error: prefer the {flexible} family."
            if differs
            else "The two agree to within half a standard error.",
            "concern": differs,
            "effects": effects,
        }

    def calibration(self) -> Check:
        cohort, w = self.cohort, self.cohort.treatment
        y = cohort.y.to_numpy(float)
        mean = LINKS[self.link].inverse(self.nuisances.arms[np.arange(len(w)), w])
        mean = mean * (1 if cohort.exposure is None else cohort.exposure)
        rows = pd.DataFrame({"arm": w, "predicted": mean, "observed": y})
        rows["fifth"] = np.ceil(5 * rows.groupby("arm")["predicted"].rank(pct=True))
        points = rows.groupby(["arm", "fifth"]).agg(
            predicted=("predicted", "mean"),
            observed=("observed", "mean"),
            se=("observed", "sem"),
            n=("observed", "size"),
        )
        points = points[points["n"] >= 4].reset_index()
        finding, concern = self._spread(y, mean)
        return {
            "name": "calibration",
            "title": "Predicted and observed outcomes",
            "read": "Each point is a fifth of an arm, predicted from other patients' data, and its "
            "95% interval should reach the diagonal.",
            "verdict": f"{finding} {concern}".strip(),
            "concern": bool(concern),
            "calibration": points.to_dict("records"),
        }

    def _spread(self, y: np.ndarray, mean: np.ndarray) -> tuple[str, str]:
        """A finding on the outcome's spread, and the concern that it raises, if any."""
        if self.family == "poisson":
            factor = np.mean((y - mean) ** 2 / mean)
            finding = f"The counts vary {factor:.1f} times as much as Poisson counts would"
            return f"{finding}, which the intervals allow for.", ""
        if self.family == "binomial":
            rarer = int(min(y.sum(), len(y) - y.sum()))
            concern = "With so few, differences between patients can hardly be found."
            return f"The rarer outcome occurred {rarer:,} times.", concern * (rarer < 100)
        skewness, kurtosis = stats.skew(y - mean), stats.kurtosis(y - mean)
        finding = f"The residuals have skewness {skewness:.1f} and excess kurtosis {kurtosis:.1f}."
        concern = "A few patients may sway the mean: compare with the transformation family."
        return finding, concern * bool(abs(skewness) > 2 or kurtosis > 7)
