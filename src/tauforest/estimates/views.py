"""The table of estimates as the data frames that users get."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import optimize

from tauforest.estimates.estimand import NET, By, Contrast, Estimand, Group, Statistic, Strategy
from tauforest.estimates.table import Answer, Estimates
from tauforest.families.scales import EffectScale
from tauforest.inference.estimate import number_needed
from tauforest.inference.measures import Measure
from tauforest.inference.sensitivity import tau_columns
from tauforest.inputs.study import Study

KEYS = ["outcome", "contrast", "measure", "time", "population", "group"]
NUMBERS = ["estimate", "se", "df", "lower", "upper", "p_value"]
ALL_COMPETING, ANY_EVENT = "all competing events", "any event"
_ENDS = {"": "estimate", "_lower": "lower", "_upper": "upper"}


@dataclass(frozen=True)
class Names:
    """What a study's own table calls its outcomes and its treatments."""

    outcomes: list[str]  # the outcome's column; with competing risks, each cause
    arms: list[str]  # the control first; of a dose, its column and one unit more
    further: list[tuple[str, EffectScale]] = field(default_factory=list)  # with their taus' scales

    @classmethod
    def of(cls, study: Study, outcome: object = None, dose: object = None) -> Self:
        """With the names of the `outcome`'s and the `dose`'s columns, where they have any."""
        causes = [str(cause.label) for cause in [study.outcome, *study.competing]]
        outcomes = [str(outcome or "outcome")] if study.outcome.label is None else causes
        if study.treatment.dose is not None:
            return cls.of_a_dose(outcomes, str(dose or "dose"))
        return cls(outcomes, list(map(str, study.treatment.labels)))

    @classmethod
    def of_a_dose(cls, outcomes: list[str], column: str) -> Self:
        """The slope compares a dose with one that is a unit higher."""
        return cls(outcomes, [column, f"{column} + 1"])

    def outcome(self, causes: tuple[int, ...]) -> str:
        """One cause, or a sum of them."""
        if len(causes) == 1:
            return self.outcomes[causes[0]]
        return ANY_EVENT if 0 in causes else ALL_COMPETING

    def contrast(self, contrast: Contrast) -> str:
        """Such as "drug vs placebo"."""
        return " vs ".join(self._strategy(side) for side in contrast if side is not None)

    def group(self, group: Group | None) -> str:
        """Such as "sex: female", or "baseline risk: 1"."""
        if group is None:
            return "all"
        by = group.covariate if group.by is By.COVARIATE else group.by.replace("_", " ")
        if group.by in (By.SCORE, By.MODIFIER):
            by += f" {group.covariate}"
        if group.arm and len(self.arms) > 2:
            by += f" under {self.arms[group.arm]}"
        return f"{by}: {group.level}" if group.level else by

    def _strategy(self, strategy: Strategy) -> str:
        match strategy.kind:
            case "arm":
                return self.arms[int(strategy.value)]
            case "dose":
                return f"{self.arms[0]} = {strategy.value:.12g}"
        return strategy.kind


class View(NamedTuple):
    """Some answers, and how to show them. Imputations are pooled before they are shown."""

    table: Estimates
    layout: Callable[[Estimates], pd.DataFrame]

    def frame(self) -> pd.DataFrame:
        """What the user gets."""
        return self.layout(self.table)


def as_ratio(answer: Answer, scale: EffectScale) -> Answer:
    """An answer on tau as the named ratio or difference. `se` stays that of tau."""
    lower, upper = scale.interval(answer.lower, answer.upper)
    return replace(answer, estimate=scale.transform(answer.estimate), lower=lower, upper=upper)


def _as_probability(answer: Answer) -> Answer:
    """With limits that end at 0 and 1, or at the estimate if its noise took it beyond them."""
    ends = min(answer.estimate, 0.0), max(answer.estimate, 1.0)
    lower, upper = np.clip([answer.lower, answer.upper], *ends)
    return replace(answer, lower=lower, upper=upper)


def tidy(table: Estimates, names: Names, scale: EffectScale) -> pd.DataFrame:
    """All rows, with the same columns for every kind of study. Ratios stand as ratios."""
    rows = []
    for estimand, answer in table.items():
        measure, population, time = estimand.measure, str(estimand.population), math.nan
        outcome, own = names.outcome(estimand.causes), scale
        if estimand.outcome == NET:
            outcome += ", net of harms"
        elif estimand.outcome:
            outcome, own = names.further[estimand.outcome - 1]
        if measure is None:
            is_specific = len(names.outcomes) > 1 and not estimand.outcome
            words = f"cause-specific {own.name}" if is_specific else own.name
            answer = as_ratio(answer, own)
            if estimand.statistic not in (Statistic.CRUDE, Statistic.NAIVE):
                population = "overlap"  # tau gives most weight where both arms are likely
        else:
            words, time = measure.kind, measure.horizon or math.nan
            if estimand.contrast.versus is None:
                answer = replace(answer, p_value=math.nan)  # an outcome of 0 is no hypothesis
                is_share = measure.is_share and estimand.outcome != NET
                if is_share and estimand.statistic is Statistic.ADJUSTED:
                    answer = _as_probability(answer)
            else:
                words = f"difference in {words}"
        keys = [outcome, names.contrast(estimand.contrast)]
        keys += [estimand.statistic.words(words)]
        numbers = [float(getattr(answer, name)) for name in NUMBERS]
        group = names.group(estimand.group)
        rows.append([*keys, time, population, group, *numbers, answer.status.value])
    return pd.DataFrame(rows, columns=[*KEYS, *NUMBERS, "status"]).round({"df": 6})


def difference_row(table: Estimates, estimand: Estimand) -> dict[str, Any]:
    """Both sides' outcomes, their difference, any number needed to treat, and who was seen."""
    effect, (treated, control) = table[estimand], map(table.answer, estimand.sides)
    sides, is_known = {"control": control, "treated": treated}, not math.isnan(effect.estimate)
    row = {name: side.estimate if is_known else math.nan for name, side in sides.items()}
    row |= effect.row()
    measure, needed = estimand.measure, number_needed(effect.estimate, effect.lower, effect.upper)
    if measure and estimand.contrast.arms and (measure.is_share or measure.horizon):
        row |= needed if measure.is_share else dict.fromkeys(needed, math.nan)  # as beside a curve
    for count in ("n", "events"):
        counts = {f"{count}_{name}": getattr(side, count) for name, side in sides.items()}
        row |= {} if None in counts.values() else counts
    return row


def differences_by_group(
    table: Estimates, estimand: Estimand, groups: Group, names: list[Any]
) -> pd.DataFrame:
    """`difference_row` for the groups of these names, with the test that all are alike."""
    assert estimand.measure is not None
    rows = [difference_row(table, estimand.but(group=g)) for g in table.by_group(estimand, groups)]
    frame = pd.DataFrame(rows, pd.Index(names, name="group"))
    frame["interaction_p_value"] = table.answer(estimand.test_across(groups)).p_value
    return frame.rename_axis(columns=estimand.measure.name)


def taus_by_group(
    table: Estimates, estimand: Estimand, groups: Group, names: list[Any]
) -> pd.DataFrame:
    """The size of each group of these names, and its tau."""
    answers = table.by_group(estimand, groups).values()
    rows = [answer.row("n") | answer.row() | answer.row("penalised") for answer in answers]
    return pd.DataFrame(rows, pd.Index(names, name="group"))


def risk_groups(table: Estimates, estimand: Estimand, scale: EffectScale) -> pd.DataFrame:
    """Per group of baseline risk: its mean prediction, `differences_by_group`, and tau."""
    groups, tau = Group(By.BASELINE_RISK), estimand.but(measure=None)
    predicted = table.by_group(estimand.sides[1].but(statistic=Statistic.PREDICTED), groups)
    names = [int(group.level) for group in predicted]
    frame = differences_by_group(table, estimand, groups, names)
    frame.insert(0, "baseline", [answer.estimate for answer in predicted.values()])
    limits = taus_by_group(table, tau, groups, names)[["estimate", "lower", "upper"]]
    return frame.assign(**tau_columns(scale, *limits.to_numpy().T))


def curves(table: Estimates, estimand: Estimand, measures: list[Measure]) -> pd.DataFrame:
    """Per time, both arms' survival or incidence and the difference, each with its limits.

    An arm's curve and limits are replaced by the nearest monotone ones within 0 and 1, as in
    Westling, van der Laan and Carone (2020).
    """
    (treated, control), rising, columns = estimand.sides, measures[0].is_incidence, {}
    for name, asked in {"control": control, "treated": treated, "difference": estimand}.items():
        answers = [table[asked.but(measure=measure)] for measure in measures]
        for ending, number in _ENDS.items():
            values = [getattr(answer, number) for answer in answers]
            if asked is not estimand:
                values = optimize.isotonic_regression(values, increasing=rising).x.clip(0, 1)
            columns[name + ending] = values
    times = pd.Index([measure.horizon for measure in measures], name="time")
    return pd.DataFrame(columns, times).rename_axis(columns=measures[0].kind)
