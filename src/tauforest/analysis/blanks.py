"""Taking estimates out of the findings, each with all that is built from it.

A number becomes `WITHHELD`, and a part that has no use without it is left out.
"""

from collections.abc import Collection, Container, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

from tauforest.analysis.all_findings import AlongDose, Tested
from tauforest.analysis.disclosure import WITHHELD, is_withheld
from tauforest.analysis.findings import Causes, Findings, Groups, ModelChecks, Targeting
from tauforest.analysis.validation import Validated

Row = TypeVar("Row", bound=Mapping[str, Any])
Part = TypeVar("Part", bound=Groups)

WHY = "that would rest on fewer than five patients or events, and is withheld"
_KEPT = ("n", "baseline", "predicted")  # of a withheld row, beside its other counts


def blank(row: Row) -> Row:
    """The same keys, with `WITHHELD` for all that the outcomes shaped."""
    kept = {k: v for k, v in row.items() if k in _KEPT or k.startswith(("n_", "events_"))}
    flag = {"penalised": False} if "penalised" in row else {}
    return cast(Row, dict.fromkeys(row, WITHHELD) | kept | flag)


def without(rows: Mapping[str, Row], hidden: Container[str | None]) -> dict[str, Row]:
    """`rows`, of which those with a key in `hidden` are withheld."""
    return {key: blank(row) if key in hidden else row for key, row in rows.items()}


def without_groups(groups: Part, relative: Collection[str], absolute: Collection[str]) -> Part:
    """These keys are withheld on each scale, and with any of them the test of that scale."""
    return replace(
        groups,
        effects=without(groups.effects, relative),
        p_value=WITHHELD if relative else groups.p_value,
        absolute=without(groups.absolute, absolute),
        absolute_p_value=WITHHELD if absolute and groups.absolute else groups.absolute_p_value,
    )


def without_main_difference(findings: Findings) -> Findings:
    """Without the absolute effect on the main measure, and all that is built from it."""
    causes = findings.causes
    return replace(
        findings,
        absolute=without(findings.absolute, [findings.measure]),
        subgroups={k: without_groups(g, (), g.effects) for k, g in findings.subgroups.items()},
        causes=causes and replace(causes, absolute=without(causes.absolute, causes.absolute)),
        risk_groups=None,
        targeting=None,
        sensitivity={},
    )


def without_the_rule(findings: Findings) -> Findings:
    """Its value is on the main measure, and compares all arms."""
    pooling = findings.pooling
    if not (findings.rule or (pooling and pooling.search_value)):
        return findings
    pooling = pooling and replace(pooling, n_selective_rules=0, search_value={})
    return replace(findings, rule=None, why_no_rule=WHY, pooling=pooling)


def without_any_estimate(findings: Findings) -> Findings:
    """For an arm in which the outcome itself is rare."""
    findings = without_main_difference(findings)
    causes, effect = findings.causes, findings.support.effect
    return replace(
        findings,
        average=blank(findings.average),
        crude=blank(findings.crude),
        heterogeneity_p_value=None,
        why_no_heterogeneity_test=WHY,
        absolute=without(findings.absolute, findings.absolute),
        e_value=None,
        support=replace(findings.support, effect=effect and blank(effect)),
        quarters=[],
        importance={},
        subgroups={k: without_groups(g, g.effects, ()) for k, g in findings.subgroups.items()},
        checks=ModelChecks(),
        diagnostics={},
        curves={},
        causes=causes and Causes(without(causes.effects, causes.effects), causes.absolute, {}),
    )


def without_any_check(check: Validated) -> Validated:
    """The same for a second cohort."""
    areas = check.targeting.autoc, check.targeting.qini, check.targeting.calibration_slope
    autoc, qini, slope = map(blank, areas)
    return replace(
        check,
        effect=blank(check.effect),
        calibration_error=blank(check.calibration_error),
        risk_slope=blank(check.risk_slope),
        risk_error=blank(check.risk_error),
        risk_groups={},
        targeting=Targeting(autoc, qini, slope, {}, {}),
        rule=None,
        withheld=["average"],
    )


def without_the_curve(findings: Findings) -> Findings:
    """For a dose, whose absolute effects all come from its curve."""
    return replace(without_main_difference(findings), why_no_absolute=WHY)


def without_doses(dose: AlongDose, findings: Findings) -> AlongDose:
    """Without the curve itself, and without its test if `findings` lack the slope too."""
    linearity = Tested(None, WHY) if is_withheld(findings.average) else dose.linearity
    return replace(dose, curve={}, differences={}, linearity=linearity)


def has_main_difference(findings: Findings) -> bool:
    """Is the absolute effect on the main measure not withheld, nor all estimates?"""
    return not is_withheld(findings.absolute.get(findings.measure or "", findings.average))
