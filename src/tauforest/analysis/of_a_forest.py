"""A fitted forest as an analysis, without a table or a folder. Nothing is fitted again."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tauforest.analysis.asking import ask
from tauforest.analysis.effects import all_effects
from tauforest.analysis.forests import left_to_the_report
from tauforest.analysis.labels import Labels
from tauforest.analysis.markers import Markers
from tauforest.analysis.new_rows import origin_of
from tauforest.analysis.nuisances import Nuisances
from tauforest.analysis.questions import check_questions
from tauforest.analysis.results import Results
from tauforest.analysis.targets import target_of
from tauforest.errors import InputError
from tauforest.estimates.views import Names
from tauforest.families.censoring import CUTOFF, ENTRY, LOWER, UPPER
from tauforest.fit.fit import Fit
from tauforest.forest import ModelForest
from tauforest.inference.missing import whole_cohort
from tauforest.inputs.covariates import GROUPS, label_text
from tauforest.inputs.draft import IS_LATER, PATIENT
from tauforest.inputs.study import Study
from tauforest.tables.cohort import (
    COVARIATE,
    FIRST_COMPETING,
    FOLLOWED,
    FURTHER,
    LACKS_OUTCOME,
    Cohort,
    Description,
    Further,
    of_arms,
)
from tauforest.tables.doses import HALVES
from tauforest.tables.settings import KEYS, Settings, Step
from tauforest.tables.trials import names_of_arms

_LARGE_CLUSTER = 50  # rows; one patient hardly has so many
#: The settings that can be chosen after a fit.
_OPEN = {name for name, key in KEYS.items() if key.step >= Step.FINDINGS} | {"subgroups"}


@left_to_the_report()
def results_of(forest: ModelForest, **chosen: Any) -> Results:
    """`chosen` are settings, by default those of any analysis behind it."""
    forest = type(forest)(**forest.get_params()).restore(forest.record_)  # with all its arms
    cohort, settings, labels = described(forest, **chosen)
    check_questions(cohort, settings)
    target = target_of(forest.fit_, settings)
    findings, rule = ask(forest, cohort, settings, labels, target)
    patients = all_effects(forest, cohort, settings, findings, rule, target).loc[cohort.used.index]
    return Results(
        settings=settings,
        cohort=cohort,
        findings=findings,
        supported=forest.overlap_.supported[cohort.observed],
        folder=Path(),
        markers=Markers(),
        nuisances=Nuisances.of(forest, cohort.observed),
        all_patients=patients,
        compared=pd.DataFrame(),
    )


def described(forest: ModelForest, **chosen: Any) -> tuple[Cohort, Settings, Labels]:
    """Its training rows as a cohort, with the settings that fit them and the `chosen` ones."""
    if fixed := sorted(chosen.keys() & KEYS.keys() - _OPEN):
        raise InputError(f"{', '.join(fixed)} cannot be chosen after the fit")
    fit, origin = forest.fit_, origin_of(forest)
    study, names = fit.study, fit.record.names or Names.of(fit.study)
    rows, family = _rows(fit), study.outcome.family
    roles = {role: origin.settings.get(role) or role for role in rows if role in KEYS}
    roles |= {
        role: names.outcomes[0]
        for role in ("outcome", "event")
        if role in roles and not study.competing
    }
    kept = _OPEN | {"harm", "negative_control"} if fit.further else _OPEN - {"harm_weight"}
    stored = {key: value for key, value in origin.settings.items() if key in kept}
    given: dict[str, Any] = {
        "family": family.name,
        "link": family.link,
        "modifiers": forest.modifiers_,
    }
    if study.treatment.dose is not None:
        roles["dose"] = names.arms[0]
        del roles["treatment"]
    elif np.ptp(chances := fit.stacks.chances[:, 1:]) < 1e-12 and study.followed is None:
        given["propensity"] = round(float(chances[0, 0]), 9)
    if study.treatment.has_several_arms:
        given["control"] = study.treatment.labels[0]
    if study.followed is not None:
        trial = study.followed.emulation.trial
        given |= {key: getattr(trial, key) for key in ("strategy", "grace", "landmark")}
    own = {"trees": min(max(forest.n_estimators, 50), 10_000), "seed": fit.seed % 2_000_000_001}
    settings = Settings(file="", **roles | given | own | stored | chosen)
    X = study.encoding.decode(study.x).set_axis(rows.index).add_prefix(COVARIATE)
    further = [
        Further(name, k < len(fit.harms), each.study.outcome.family.name)
        for k, (each, (name, _)) in enumerate(zip(fit.further, names.further, strict=False))
    ]
    about = replace(_description(study, roles, names, settings), further=further)
    cohort = Cohort(rows.join(X), about).named(settings)
    return cohort, settings, Labels.read(cohort, settings.labels, Labels(**origin.labels))


def _rows(fit: Fit) -> pd.DataFrame:
    """`Cohort.rows` without the covariates."""
    study, missing, origin = fit.study, fit.record.missing, fit.record.origin
    weight = whole_cohort(study, missing).weight
    columns = {"treatment": study.treatment.arm.astype(float), **_outcome(study), "reason": ""}
    if study.treatment.dose is not None:
        columns["dose"] = study.treatment.dose.values
    if np.ptp(weight) > 0:
        columns["weights"] = weight
    if study.n_clusters < np.count_nonzero(study.weight):
        columns["cluster"] = study.cluster.astype(float)
    if study.strata is not None:
        columns["strata"] = study.strata.of_cluster[study.cluster].astype(float)
    if study.is_later is not None:
        columns[IS_LATER] = study.is_later
    if study.followed is not None:
        columns |= dict(study.followed.to_frame().add_prefix(FOLLOWED)) | {
            PATIENT: study.followed.patient
        }
    elif origin is not None and origin.patients is not None:
        columns[PATIENT] = origin.patients
    elif "cluster" in columns and np.median(np.bincount(study.cluster)) < _LARGE_CLUSTER:
        columns[PATIENT] = study.cluster  # they may be patients, which is the safer guess
    if missing is not None:
        columns |= {
            LACKS_OUTCOME: ~study.used,
            "reason": np.where(study.used, "", "outcome missing"),
        }
    for number, further in enumerate(fit.further, 1):
        for role, values in _outcome(further.study).items():
            columns[f"{FURTHER}{number}:{role}"] = np.where(further.study.used, values, np.nan)
    rows = pd.DataFrame(columns)
    return rows.set_axis(rows.index + 1)


def _outcome(study: Study) -> dict[str, Any]:
    outcome = study.outcome
    lower, upper, entry, cutoff = outcome.intervals[:, [LOWER, UPPER, ENTRY, CUTOFF]].T
    columns: dict[str, Any] = {"outcome": lower}
    if outcome.levels is not None:
        columns["outcome"] = pd.Categorical.from_codes(
            lower.astype(int), list(map(label_text, outcome.levels)), True
        )
    elif outcome.is_time and ((lower == upper) | np.isinf(upper)).all():
        causes = enumerate([outcome, *study.competing], 1)
        columns = {
            "time": lower,
            "event": 1.0 * sum(code * (each.cause == 1) for code, each in causes),
        }
    elif (lower != upper).any():
        columns = {
            "lower": np.where(np.isinf(lower), np.nan, lower),
            "upper": np.where(np.isinf(upper), np.nan, upper),
        }
    if outcome.family.takes_exposure and outcome.shift.any():
        columns["exposure"] = np.exp(outcome.shift)
    if np.isfinite(entry).any():
        columns["entry"] = entry.clip(0) if outcome.is_time else entry
    return columns | ({"cutoff": cutoff} if np.isfinite(cutoff).any() else {})


def _description(
    study: Study, roles: dict[str, str], names: Names, settings: Settings
) -> Description:
    treatment, followed = study.treatment, study.followed
    arms: dict[str, Any] = {"control": names.arms[0], "treated": names.arms[1]}
    if treatment.dose is not None:
        arms = {"treated": "a higher dose", "control": "a lower dose", "arms": HALVES}
    elif treatment.has_several_arms:
        arms = of_arms(names.arms) | {"arm_labels": list(map(label_text, treatment.labels))}
    elif followed is not None:
        arms = dict(zip(("treated", "control"), names_of_arms(settings), strict=True))
    event = None
    if "event" in roles or study.outcome.family.is_binary:
        event = names.outcomes[0] if study.competing else f"{names.outcomes[0]} = 1"
    competing = [str(cause.label).rpartition(" = ")[2] for cause in study.competing]
    return Description(
        file_name="a fitted model",
        sha256="",
        roles=roles,
        **arms,
        event=event,
        unused_columns={},
        adjusts_for_cluster=study.cluster_covariate is not None or GROUPS in study.encoding.names,
        notes=[],
        warnings=[],
        competing=competing,
        causes=[[FIRST_COMPETING + k] for k in range(len(competing))],
        emulation=asdict(followed.emulation) if followed else None,
    )
