"""One run of the audit of what a protocol asks, and the summary of many."""

import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd

from tauforest.analysis import specified
from tauforest.analysis.effects import with_net_benefit
from tauforest.checks import Floats
from tauforest.estimates.estimand import OWN_RULE, By, Contrast, Statistic, Strategy
from tauforest.estimates.table import Answer
from tauforest.fit.target import Target
from tauforest.fit.transport import Transport
from tauforest.studies.protocol.cohorts import World, other_population
from tauforest.studies.protocol.modifiers import judge_a_trial
from tauforest.studies.real_tables.analysing import Analysis, analyse
from tauforest.studies.seeds import model_seed, stream
from tauforest.tables.settings import Settings

#: What was judged; the error in standard errors, if it is an estimate; and 1 or 0, or a share.
Judged = tuple[str, float, float]
LARGE = 4000  # rows of the cohorts in which rules are judged


def run_all(run: int, seed: int, trees: int) -> list[dict[str, Any]]:
    """A row for each number of one analysis, and of one small trial.

    Every third cohort has a hidden confounder, and every third trial has no modifier.
    """
    key = (seed, "protocol", run)
    random = stream(*key)
    world, n = World.draw(random, is_confounded=run % 3 == 2), (1000, LARGE)[run % 2]
    n_controls = 5 if run // 6 % (2 if world.hidden else 6) == 0 else 1
    table, columns, risks = world.cohort(n, n_controls, random)
    given = {"score": "x1", "rule": "x1 > 0 and x2 < 1", "trees": trees}
    settings = Settings(file="made-up", seed=model_seed(*key) % 10**9, **columns, **given)
    analysis = analyse(table, settings)
    if world.hidden:
        judged = list(_of_the_controls(analysis, world, risks))
    else:
        judged = [*_of_the_study(analysis, world, risks), *_elsewhere(analysis, world, random)]
    judged += judge_a_trial(random, run % 3 < 2, settings.seed, trees)
    rows = pd.DataFrame(judged, columns=["number", "z", "share"])
    rows = rows.assign(run=run, part=rows.groupby("number").cumcount())
    return cast(list[dict[str, Any]], rows.to_dict("records"))


def _of_the_study(analysis: Analysis, world: World, risks: Floats) -> Iterator[Judged]:
    results, sign = analysis.results, -1 if world.is_time else 1  # times have survival
    table, rows, X = results.table, results.supported, results.cohort.X
    main, harm = sign * np.diff(risks)[..., 0]
    for key, answer in table.items():
        if key.measure and key.contrast.versus and key.statistic is Statistic.ADJUSTED:
            among = rows if answer.members is None else rows * answer.members
            if key.outcome == 1 and among.any():
                name = "harm, by group" if key.group else "harm"
                yield _judged(name, answer, np.average(harm, weights=among))
            elif key.outcome == 0 and key.group and key.group.by is By.SCORE:
                yield _judged("quarter of a given score", answer, np.average(main, weights=among))
    net, is_treated = (main + harm)[rows], specified.decisions(results.settings, X)[rows]
    yield _judged("net effect", table[results.aim], net.mean())
    lead = results.aim.but(contrast=Contrast(OWN_RULE, Strategy("arm", 0)))
    yield _judged("given rule, against treating none", table[lead], np.mean(net * is_treated))
    yield (
        "a control is flagged without a bias",
        math.nan,
        1 * bool(results.findings.failed_controls),
    )
    if len(X) == LARGE and analysis.forest:
        settings = results.settings
        rule = analysis.forest.treatment_rule(settings.better or "", horizon=settings.horizon)
        gain = -sign * net
        patients = with_net_benefit(analysis.patients[0], settings, results.findings.measure)
        treats = {"rule": rule.predict(X), "search": rule.tried.predict(X)}
        for name, treated in (treats | {"model": patients["net_benefit"].to_numpy() > 0}).items():
            share = gain @ treated[rows] / gain.clip(0).sum()
            yield f"the {name}'s share of the best net benefit", math.nan, share


def _elsewhere(analysis: Analysis, world: World, random: np.random.Generator) -> Iterator[Judged]:
    forest, measure = analysis.forest, analysis.results.findings.measure
    assert forest is not None and measure is not None

    def truth(X: pd.DataFrame) -> Floats:
        return (-1 if world.is_time else 1) * np.diff(world.risks(X)[0])[:, 0]

    X, other = analysis.results.cohort.X, other_population(int(random.choice([200, 2000])), random)
    tilt = world.chance(X) * (1 - world.chance(X))
    overlap = forest.absolute_effects(measure.horizon, target="overlap").iloc[0]
    yield _judged("overlap population", Answer.read(overlap), tilt @ truth(X) / tilt.sum())
    transport = Transport.to(other.to_numpy(), forest.fit_)
    (scores,) = Target(transport=transport).scores(forest.fit_, [measure])
    there = truth(other)[transport.covered].mean()
    yield _judged("another table", Answer.of(scores.effect(0.95)), there)


def _of_the_controls(analysis: Analysis, world: World, risks: Floats) -> Iterator[Judged]:
    results, sign = analysis.results, -1 if world.is_time else 1
    truth = sign * np.diff(risks[0])[results.supported].mean()
    effect = results.table[results.difference]
    if abs(effect.estimate - truth) >= 3 * effect.se:
        is_flagged = bool(results.findings.failed_controls)
        yield "a control is flagged under a bias of 3 standard errors", math.nan, 1 * is_flagged
    if (calibrated := results.relative(Statistic.CALIBRATED)).has_interval:
        tau = results.findings.scale.sign * world.effect
        yield _judged("ratio under a hidden confounder", results.average, tau)
        yield _judged("the same, calibrated by five controls", calibrated, tau)


def _judged(name: str, answer: Answer, truth: float) -> Judged:
    if not answer.has_interval:
        return name, math.nan, math.nan
    covers = answer.lower <= truth <= answer.upper
    return name, (answer.estimate - truth) / answer.se, float(covers)


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """By number. `share` is an interval's coverage, how often a thing happens, or a mean share."""
    return rows.groupby("number").agg(
        runs=("run", "nunique"),
        bias_in_se=("z", "mean"),
        sd_in_se=("z", "std"),
        share=("share", "mean"),
    )
