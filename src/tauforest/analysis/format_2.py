"""The findings of a folder from release 0.2, as a table of estimates.

That release stored nested rows of numbers for each comparison, and named its measures in words.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tauforest.analysis import paths
from tauforest.analysis.asking import WITH_OVERLAP
from tauforest.analysis.findings import Findings
from tauforest.analysis.groups import subgroup_of
from tauforest.analysis.json_files import converter
from tauforest.analysis.rules import rule_rows
from tauforest.analysis.withholding import with_fewest
from tauforest.checks import Flags
from tauforest.estimates.estimand import By, Contrast, Estimand, Group, Statistic
from tauforest.estimates.rounding import cut_text
from tauforest.estimates.table import Answer, Estimates, scarcest
from tauforest.estimates.views import ALL_COMPETING, ANY_EVENT
from tauforest.fit.doses import Doses, shown_doses
from tauforest.fit.overview import of_all_arms, tau_of
from tauforest.inference.estimate import COLUMNS
from tauforest.inference.measures import Measure
from tauforest.inputs.treatment import Pair
from tauforest.tables.cohort import Cohort

Stored = dict[str, Any]

#: How a measure's name began if it ended in a time, and the measure without that time.
_AT_A_TIME = {
    "survival at ": Measure("survival", True),
    "restricted mean survival to ": Measure("restricted mean survival", False),
    "cumulative incidence at ": Measure("cumulative incidence", True, is_incidence=True),
    "time lost by ": Measure("time lost", False, is_incidence=True),
}
_AT_LEAST = "share with at least "


def migrate(stored: Stored, folder: Path, cohort: Cohort, supported: Flags) -> Findings:
    """From the content of `folder`'s findings.json. `supported` flags the rows with overlap."""
    first, dose = stored["comparisons"][0], stored.get("dose")
    main = first.get("measure") and _measure(first["measure"], cohort)
    curve = [replace(main, horizon=float(time)) for time in first.get("curves", [])]
    reader = _Reader(Estimates(), cohort, main, curve)
    for arm, comparison in enumerate(stored["comparisons"], start=1):
        reader.add_comparison(tau_of(Pair(0, arm)), comparison, dose)
    reader.add_shared(stored)
    facts = first | {"estimates": [], "measure": None, "arms": stored["comparisons"]}
    facts |= {"calibration": _calibration(first["checks"].get("calibration")), "rule": _rule(first)}
    findings = replace(
        converter.structure(facts, Findings),
        estimates=reader.table,
        measure=main,
        measures=[_measure(name, cohort) for name in first["absolute"]],
        curve=curve,
    )
    if dose:
        shown = (
            list(map(float, dose["curve"])) or shown_doses(cohort.used["dose"].to_numpy()).tolist()
        )
        reach = [row["supported"] for row in dose["curve"].values()]
        findings = replace(
            findings, doses=Doses(shown, dose["low"], dose["high"]), within_reach=reach
        )
    imputations = paths.imputations(folder, cohort.about.n_imputations)
    for imputation in [Cohort.load(path / paths.COHORT) for path in imputations] or [cohort]:
        findings = with_fewest(_with_members(findings, imputation), imputation, supported)
    return findings


def _measure(name: str, cohort: Cohort) -> Measure:
    for start, measure in _AT_A_TIME.items():
        if name.startswith(start):
            return replace(measure, horizon=float(name.removeprefix(start)))
    if name.startswith(_AT_LEAST):
        level = name.removeprefix(_AT_LEAST)
        return Measure(name, True, cohort.y.cat.categories.get_loc(level) - 1, at_least=level)
    return Measure(name, name == "risk")


def _calibration(check: Stored | None) -> Stored | None:
    if check is None:
        return None
    observed = ("n", "se", "lower", "upper", "fmi")
    points = [
        point
        | {
            "observed": {"estimate": point["observed"]}
            | {k: point[k] for k in observed if k in point}
        }
        for point in check["points"]
    ]
    return check | {"points": points}


def _rule(comparison: Stored) -> Stored | None:
    if (rule := comparison.get("rule")) is None:
        return None
    return rule | {"shares": rule["shares"] or [1 - rule["share_treated"], rule["share_treated"]]}


def _with_members(findings: Findings, cohort: Cohort) -> Findings:
    labels = {
        name: subgroup_of(cohort, name, subgroups.cuts)
        for name, subgroups in findings.subgroups.items()
    }
    table = findings.estimates.copy()
    for key, answer in table.items():
        if key.group and key.group.by is By.COVARIATE and key.group.level:
            members = (labels[key.group.covariate] == key.group.level).to_numpy()
            table[key] = replace(answer, members=members)
    return replace(findings, estimates=table)


@dataclass(frozen=True)
class _Reader:
    table: Estimates
    cohort: Cohort
    main: Measure | None
    curve: list[Measure]

    def add(self, estimand: Estimand, row: Stored, **more: Any) -> None:
        """Some numbers were stored twice, in part. Those that came first stand."""
        known = vars(self.table.answer(estimand))
        first = {name: known[name] for name in COLUMNS if not math.isnan(known[name])}
        kept = {name: known[name] for name in ("n", "events", "fmi") if known[name] is not None}
        self.table[estimand] = Answer.read(row | first, **more | kept)

    def add_test(self, estimand: Estimand, p_value: float | None, why: str | None = None) -> None:
        self.add(estimand, {"p_value": p_value}, reason=why)

    def add_difference(self, estimand: Estimand, row: Stored) -> None:
        for side, name in zip(estimand.sides, ("treated", "control"), strict=True):
            n, events = row.get(f"n_{name}"), row.get(f"events_{name}")
            counts = [] if n is None else [n] if events is None else [events, n - events]
            # Of a group that a model chose, these counts are all that is known.
            fewest = scarcest(counts) if counts and estimand.group else None
            limits = {end: row.get(f"{name}_{end}") for end in ("lower", "upper")}
            self.add(side, limits | {"estimate": row[name]}, n=n, events=events, fewest=fewest)
        self.add(estimand, {name: value for name, value in row.items() if name != "n"})

    def add_groups(self, tau: Estimand, groups: Group, stored: Stored) -> None:
        for level, effect in stored["effects"].items():
            estimand, row = tau.but(group=groups.at(level)), stored.get("absolute", {}).get(level)
            self.add(estimand, effect)
            if row is None:
                continue
            self.add_difference(difference := estimand.but(measure=self.main), row)
            if "baseline" in row:
                predicted = difference.sides[1].but(statistic=Statistic.PREDICTED)
                self.add(predicted, {"estimate": row["baseline"]})
                self.add(
                    estimand,
                    effect,
                    fewest=scarcest(self.table[s].fewest or 0 for s in difference.sides),
                )
        self.add_test(tau.test_across(groups), stored["p_value"])
        if stored.get("absolute"):
            self.add_test(
                tau.but(measure=self.main).test_across(groups), stored["absolute_p_value"]
            )

    def add_comparison(self, tau: Estimand, stored: Stored, dose: Stored | None) -> None:
        arm, absolute = int(tau.contrast.strategy.value), tau.but(measure=self.main)
        if dose:
            absolute = absolute.but(contrast=Contrast.of_doses(dose["high"], dose["low"]))
        self.add(tau.but(statistic=Statistic.CRUDE), stored["crude"])
        self.add(tau, stored["average"])
        test = stored["heterogeneity_p_value"], stored["why_no_heterogeneity_test"]
        self.add_test(tau.but(statistic=Statistic.HETEROGENEITY_TEST), *test)
        for name, row in stored["absolute"].items():
            self.add_difference(absolute.but(measure=_measure(name, self.cohort)), row)
        for point, row in zip(self.curve, stored.get("curves", {}).values(), strict=True):
            limits = {end: row[f"difference_{end}"] for end in ("lower", "upper")}
            self.add_difference(
                tau.but(measure=point), row | limits | {"estimate": row["difference"]}
            )
        if effect := stored["support"]["effect"]:
            self.add(tau.but(group=WITH_OVERLAP), effect)
        for k, effect in enumerate(stored["quarters"], start=1):
            self.add(tau.but(group=Group(By.PREDICTED_EFFECT, arm=arm).at(k)), effect)
        for name, groups in stored["subgroups"].items():
            self.add_groups(tau, Group(By.COVARIATE, name), groups)
        if groups := stored.get("risk_groups"):
            self.add_groups(tau, Group(By.BASELINE_RISK), groups)
        if stored.get("targeting"):
            self._add_ranking(absolute, arm, stored["targeting"])
        if stored.get("causes"):
            self._add_causes(tau, absolute, stored["causes"])
        self._add_checks(tau, stored["checks"])

    def add_shared(self, stored: Stored) -> None:
        first, arms, dose = stored["comparisons"][0], stored.get("arms"), stored.get("dose")
        if arms:
            tests = {"joint": Statistic.JOINT_TEST, "heterogeneity": Statistic.HETEROGENEITY_TEST}
            for name, kind in tests.items():
                self.add_test(
                    of_all_arms(len(self.cohort.arms)).but(statistic=kind), *arms[name].values()
                )
            for pair in arms["pairs"]:
                self.add(tau := tau_of(Pair(pair["versus"], pair["arm"])), pair["effect"])
                if pair["absolute"]:
                    self.add_difference(tau.but(measure=self.main), pair["absolute"])
        if dose:
            self.add_test(
                tau_of(Pair()).but(statistic=Statistic.LINEARITY_TEST), *dose["linearity"].values()
            )
            for versus, rows in ((None, dose["curve"]), (dose["low"], dose["differences"])):
                for at, row in rows.items():
                    self.add(Estimand(Contrast.of_doses(float(at), versus), self.main), row)
        value = (first.get("rule") or {}).get("tree_value") or (first.get("pooling") or {}).get(
            "search_value"
        )
        if value and self.main:
            for key, answer in rule_rows(value, self.cohort.given.labels, self.main).items():
                self.add(key, answer.row())

    def _add_ranking(self, absolute: Estimand, arm: int, stored: Stored) -> None:
        for kind in (Statistic.AUTOC, Statistic.QINI, Statistic.CALIBRATION_SLOPE):
            self.add(absolute.but(statistic=kind), stored[kind])
        for level, row in stored["groups"].items():
            estimand = absolute.but(group=Group(By.RANKING, arm=arm).at(level))
            self.add_difference(estimand, row)
            self.add(estimand.but(statistic=Statistic.PREDICTED), {"estimate": row["predicted"]})
        for share, row in stored["curve"].items():
            group = Group(By.SHARE_RANKED_FIRST, arm=arm).at(share, high=float(share))
            self.add(absolute.but(statistic=Statistic.EXCESS, group=group), row)

    def _add_causes(self, tau: Estimand, absolute: Estimand, stored: Stored) -> None:
        causes: dict[str, tuple[int, ...]] = {
            name: (k,) for k, name in enumerate(stored["effects"], 1)
        }
        everything = tuple(range(len(causes) + 1))
        for name, effect in stored["effects"].items():
            self.add(tau.but(causes=causes[name]), effect)
        causes |= {ALL_COMPETING: everything[1:], ANY_EVENT: everything}
        for name, row in stored["absolute"].items():
            self.add_difference(absolute.but(causes=causes[name]), row)
        for name, periods in stored["hazards"].items():
            starts = [float(key.removeprefix("from ")) for key in periods["effects"]]
            spans = zip(starts, [*starts[1:], math.inf], periods["effects"].values(), strict=True)
            self._add_periods(tau.but(causes=causes[name]), list(spans), periods["p_value"])

    def _add_periods(self, tau: Estimand, spans: list[Any], p_value: float) -> None:
        for start, stop, effect in spans:
            group = Group(By.PERIOD).at(f"from {cut_text(start)}", start or -math.inf, stop)
            self.add(tau.but(group=group), effect)
        self.add_test(tau.test_across(Group(By.PERIOD)), p_value)

    def _add_checks(self, tau: Estimand, stored: Stored) -> None:
        if hazards := stored.get("hazards"):
            self._add_periods(
                tau, [tuple(p.values()) for p in hazards["periods"]], hazards["p_value"]
            )
        for level, effect in (stored.get("thresholds") or {"effects": {}})["effects"].items():
            y = self.cohort.y
            cut = y.cat.categories.get_loc(level) if y.dtype == "category" else float(level)
            self.add(tau.but(group=Group(By.THRESHOLD).at(f"above {level}", cut)), effect)
        if shape := stored.get("shape"):
            for family, key in (("weibull", "rigid"), (shape["flexible_family"], "flexible")):
                self.add(tau.but(group=Group(By.FAMILY).at(family)), shape[key])
