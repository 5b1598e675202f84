"""A saved model against the table of a second cohort."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.disclosure import Disclosure
from tauforest.analysis.findings import Findings, Support, rows_of
from tauforest.analysis.labels import Labels
from tauforest.analysis.new_rows import beyond_training_range, origin_of
from tauforest.analysis.questions import main_measure
from tauforest.analysis.rules import find_rule, rule_findings, rule_rows
from tauforest.analysis.withholding import with_fewest
from tauforest.checks import Floats
from tauforest.decisions.outcome_units import why_other_outcome
from tauforest.errors import NotEstimable
from tauforest.estimates.table import Estimates
from tauforest.forest import ModelForest
from tauforest.inference.missing import whole_cohort
from tauforest.inputs.covariates import label_text
from tauforest.inputs.screening import named_like_patient
from tauforest.inputs.study import Study
from tauforest.tables.causes import occurring
from tauforest.tables.cohort import COVARIATE, Cohort, of_arms
from tauforest.tables.fitness import known_chances
from tauforest.tables.new_rows import on_another_scale, read_new_rows
from tauforest.tables.prepare import prepare_table
from tauforest.tables.read import read_table
from tauforest.tables.settings import OUTCOME_ROLES, Settings
from tauforest.tables.table import Table, TableError, clean_name, listing, room_for_histories

#: The settings that a second cohort takes from the model's analysis, unless they are given.
_ALWAYS = ("missing", "censor_at", "horizon", "at_least", "better", "min_benefit")
_OF_A_TRIAL = ("strategy", "grace", "landmark", "period")
_WORDS = ("rule_covariates", "arm_names", "event_name", "time_unit")
#: These come only with their columns, and those of the last kind only if the table has them.
_WITH_TREATMENT = ("treatment", "treated", "control", "treatment_time")
_WITH_OUTCOME = (*OUTCOME_ROLES, "exposure", "event_value", "competing", "censored", "levels")
_IF_PRESENT = ("start", "weights", "cluster", "id", "eligible")


@dataclass(frozen=True, repr=False, eq=False)
class Validated(Analysed):
    """How a model fared in a second cohort. Its rule has its value in this cohort."""

    development: pd.DataFrame  # the covariates of the model's own patients
    development_weights: Floats
    development_rules: Disclosure
    beyond_range: pd.Series  # for each row in use, the covariates in which it lies beyond those


def read_second_cohort(
    forest: ModelForest, file: Path, given: dict[str, Any]
) -> tuple[Cohort, Settings]:
    """The table, with the model's covariates, under the model's settings and the `given` ones."""
    study, stored = forest.fit_.study, origin_of(forest).settings
    if study.treatment.dose is not None:
        raise NotEstimable(
            "A model of a dose (--dose) cannot be validated: the checks compare arms. Analyse the "
            "second cohort on its own, and compare the two curves."
        )
    reading = {key: given.get(key) for key in ("sheet", "encoding", "decimal")}
    with room_for_histories(study.followed is not None):
        table = read_table(file, study.encoding.names, **reading)
    optional = (*study.encoding.optional, study.cluster_covariate)
    levels = dict(zip(study.encoding.names, study.encoding.levels, strict=True))
    names = [name for name in levels if name not in optional]
    model = {"family": study.outcome.family.name, "link": study.outcome.family.link}
    if not study.treatment.is_plain and "treated" not in given:
        given = {"control": study.treatment.labels[0]} | given
    settings = Settings(
        **_inherited(stored, given, table)
        | given
        | model
        | {"file": str(file), "covariates": names}
    )
    # Only the model says whether a covariate holds numbers or labels.
    before = [name for name in stored.get("as_is", []) if name in table.frame]
    as_is = [*settings.as_is, *before, *(name for name in names if levels[name] is None)]
    factors = [name for name in names if levels[name]]

    def read(**changes: Any) -> tuple[Cohort, pd.DataFrame]:
        changes = {"as_is": as_is, "factors": factors, **changes}
        chosen = settings.model_copy(update=changes)
        cohort = prepare_table(table, chosen, forest.fit_.n_threads).first_events
        if (cohort.followed is None) != (study.followed is None):
            raise TableError(
                "Treatment must start during follow-up in both cohorts, or be fixed in both."
            )
        used = Table(cohort.X)
        if cohort.followed is None:
            used = replace(table, frame=table.frame.loc[cohort.population.used.index])
        vouched = settings.names("as_is")
        return cohort, read_new_rows(used, study, settings.missing, None, vouched, before)

    # The model's times mean nothing in this table until its unit is known to be the same.
    cohort, X = read(censor_at=None, horizon=None)
    _refuse_other_units(forest, cohort, X, settings)
    if settings.censor_at or settings.horizon:
        cohort, X = read()
    if "competing" not in given:
        _refuse_new_values(cohort, origin_of(forest).censored)
    roles = cohort.rows.loc[:, ~cohort.rows.columns.str.startswith(COVARIATE)]
    rows = roles.join(_as_in_training(X, study).add_prefix(COVARIATE))
    is_adjusted = study.cluster_covariate == cohort.about.roles.get("cluster", "")
    about = replace(cohort.about, unused_columns={}, adjusts_for_cluster=is_adjusted)
    return _with_the_model_s_arms(Cohort(rows, about), study).named(settings), settings


def validate_model(forest: ModelForest, cohort: Cohort, settings: Settings) -> Validated:
    """Judge each comparison in this cohort. Raises NotEstimable without absolute effects."""
    origin, study, everyone = origin_of(forest), forest.fit_.study, cohort.population
    _refuse_other_events(forest, cohort)
    labels = Labels.read(cohort, settings.labels, Labels(**origin.labels))
    measure = main_measure(study, settings.horizon, settings.at_least, settings.time_unit)
    rule = None
    if not forest.fit_.further:  # a rule's worth would also rest on outcomes that are not read here
        rule = find_rule(forest, settings, measure)
    if cohort.followed is not None:
        second = cohort.study(settings.family, settings.link)
        checks = forest.validate_study(cohort.X, second, horizon=measure.horizon, rule=rule)
    else:
        checks = forest.validate(
            everyone.X,
            everyone.y_by_cause(study.outcome.label),
            replace(study.treatment, arm=everyone.treatment),
            measure.horizon,
            rule=rule,
            at_least=measure.at_least,
            sample_weight=everyone.weights,
            propensity=known_chances(cohort, settings),
            groups=everyone.groups,
            exposure=everyone.exposure,
            observed=cohort.observed,
        )
    each = list(checks.values()) if isinstance(checks, dict) else [checks]
    overlap = each[0].overlap
    development = _training_covariates(study)
    rules = _training_rules(forest)
    table, worded = Estimates.joined(check.table for check in each), None
    if rule is not None and (value := each[0].rule_value) is not None:
        arms = rule.arms(everyone.X)[overlap.supported]
        weights = None if everyone.weights is None else everyone.weights[overlap.supported]
        shares = {
            name: np.average(arms == k, weights=weights) for k, name in enumerate(rule.shares)
        }
        table = Estimates.joined([table, rule_rows(rows_of(value), list(shares), measure)])
        rule = replace(rule, value=value, shares=shares)
        worded = rule_findings(rule, labels, development, rules, cohort.about.arms)
    # The second cohort may lack some levels of an ordinal outcome, and so number them otherwise.
    theirs, supported = each[0].measure, overlap.supported[cohort.observed]
    table = Estimates({key.but(measure=theirs): answer for key, answer in table.items()})
    findings = Findings(table, study.scale, labels, Support.of(overlap), theirs, rule=worded)
    return Validated(
        settings=settings,
        cohort=cohort,
        findings=with_fewest(findings, cohort, supported),
        supported=supported,
        development=development,
        development_weights=whole_cohort(study, forest.record_.missing).weight,
        development_rules=rules,
        beyond_range=beyond_training_range(forest, cohort.X),
    )


def _with_the_model_s_arms(cohort: Cohort, study: Study) -> Cohort:
    """Several arms must be the model's, and are put into its order."""
    about, wanted = cohort.about, list(map(label_text, study.treatment.labels))
    if not (cohort.has_several_arms or study.treatment.has_several_arms):
        return cohort
    if set(about.arm_labels) != set(wanted):
        theirs = listing(wanted, 10) if len(wanted) > 2 else "two"
        raise TableError(
            f"Column {about.roles['treatment']!r} has the arms "
            f"{listing(cohort.arms.values(), 10)}, but the model has {theirs}. A second cohort "
            "needs the model's arms, and no others: choose among them with --where."
        )
    order = [about.arm_labels.index(label) for label in wanted]
    arm = cohort.rows["treatment"].map({float(old): float(new) for new, old in enumerate(order)})
    about = replace(about, **of_arms([about.arms[k] for k in order]), arm_labels=wanted)
    return Cohort(cohort.rows.assign(treatment=arm), about)


def _inherited(stored: dict[str, Any], given: dict[str, Any], table: Table) -> dict[str, Any]:
    keys = [*_ALWAYS, *_OF_A_TRIAL, *_WORDS]
    keys += [key for key in _IF_PRESENT if stored.get(key) in table.frame]
    if not given.keys() & {"treatment", "treatment_time"}:
        keys += _WITH_TREATMENT
    if not given.keys() & {"outcome", "event", "lower"}:
        keys += _WITH_OUTCOME
    inherited = {key: stored[key] for key in keys if key in stored}
    if "competing" in inherited and (name := clean_name(stored["event"])) in table.frame:
        # This cohort may lack a rare cause.
        inherited["competing"] = occurring(table, name, stored["competing"]) or stored["competing"]
    return inherited


def _refuse_other_units(
    forest: ModelForest, cohort: Cohort, X: pd.DataFrame, settings: Settings
) -> None:
    """The outcome, or its time or exposure, must be in the model's units."""
    study, roles = forest.fit_.study, cohort.about.roles
    name = next(roles[role] for role in ("exposure", "time", "outcome", "lower") if role in roles)
    if name in settings.names("as_is"):
        return
    second = cohort.study(settings.family, settings.link).outcome
    if reason := why_other_outcome(forest.fit_.absolute, study.encoding.encode(X), second):
        raise TableError(on_another_scale(name, reason))


def _refuse_new_values(cohort: Cohort, censored: list[str]) -> None:
    """A cause that the model's cohort did not have must not pass for censoring."""
    if new := [label for label in cohort.about.censored if label not in censored]:
        raise TableError(
            f"Column {cohort.about.roles['event']!r} has {listing(new)}, which the model's cohort "
            "had not. Say which values compete in this one with --competing. The rest are censored."
        )


def _refuse_other_events(forest: ModelForest, cohort: Cohort) -> None:
    """Both cohorts must have survival, or both incidence."""
    about, has_incidence = cohort.about, bool(forest.causes_)
    if has_incidence and not about.competing:
        raise NotEstimable(
            "The model predicts a cumulative incidence. Say which values of --event are competing "
            "events in this cohort with --competing."
        )
    is_competing = about.competing or about.has_competing_events
    if not has_incidence and (is_competing or origin_of(forest).has_competing_events):
        raise NotEstimable(
            "A model is validated by its absolute effects, and this one has none where events "
            "compete. Fit it with --competing, or count all of them as the event, with "
            "--event-value."
        )


def _as_in_training(X: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Labels as factors with the model's levels."""
    encoding = study.encoding
    columns = zip(encoding.names, encoding.levels, encoding.ordered, strict=True)
    return X.astype(
        {name: pd.CategoricalDtype(levels, order) for name, levels, order in columns if levels}
    )


def _training_rules(forest: ModelForest) -> Disclosure:
    """A model from Python, or from an earlier release, knows only its clusters."""
    study, patients = forest.fit_.study, origin_of(forest).patients
    if patients is None:
        are_patients = named_like_patient(study.cluster_covariate or "")
        patients = study.cluster if are_patients else np.arange(study.n)
    return Disclosure(patients=patients, cluster=study.cluster_covariate)


def _training_covariates(study: Study) -> pd.DataFrame:
    X = pd.DataFrame(study.x, columns=study.encoding.names)
    for name, levels in zip(X, study.encoding.levels, strict=True):
        if levels:
            X[name] = X[name].map(dict(enumerate(levels)))
    return _as_in_training(X, study)
