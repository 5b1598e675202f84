"""The problems of settings that no table could satisfy, such as two that contradict each other."""

# A message stays on one line, so that it can be searched for.
# ruff: noqa: E501

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tauforest.families.family import ONE_COLUMN
from tauforest.families.registry import FAMILIES
from tauforest.inputs.draft import OUTCOME_ROLES
from tauforest.tables.table import clean_name, listing

if TYPE_CHECKING:
    from tauforest.tables.settings import Settings

CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.+?)\s*")
_NUMBER = r"\s*-?(?:\d+(?:\.\d*)?|\.\d+)\s*"
CUTS = re.compile(rf"(.+)=({_NUMBER}(?:,{_NUMBER}){{0,19}})")

_NOT_FOR_A_DOSE = {
    "treatment": "give one of the two",
    **dict.fromkeys(["treated", "control", "arm_names"], "a dose has no arms"),
    "propensity": "the expected dose is always estimated, which suits a randomised dose too",
    "compare": "the paper's forests are reported for two arms only",
    "more_horizons": "the curve is for one --horizon",
    **dict.fromkeys(["min_benefit", "rule_covariates", "rule"], "a rule needs arms"),
    **dict.fromkeys(["harm", "negative_control", "score", "target"], "it compares arms"),
}
_NOT_FOR_A_TRIAL = {
    "dose": "an emulated trial has two strategies, and no doses",
    "imputation": "the histories of several imputations cannot be pooled",
    "strata": "its rows are patient-trials, which were not drawn within strata",
    "propensity": "the chance of starting is always estimated",
    **dict.fromkeys(["harm", "negative_control"], "one outcome is emulated at a time"),
    "compare": "the paper's forests need a treatment that is fixed",
}


def option(key: str) -> str:
    """A key as the command spells it: "censor_at" is "--censor-at"."""
    return "--" + key.replace("_", "-")


def problems(settings: "Settings") -> list[str]:
    """A sentence for each."""
    if settings.family not in FAMILIES:
        return [f"The family {settings.family!r} is none of {listing(FAMILIES, 20)}."]
    found = [*_treatment_problems(settings), *_outcome_problems(settings)]
    found += [*_model_problems(settings), *_role_problems(settings)]
    found += _protocol_problems(settings)
    found += trial_problems(settings) if settings.asks_for_a_trial else []
    found += [
        f"The condition {text!r} should be like 'age >= 18' or 'stage != IV'."
        for text in settings.where
        if not CONDITION.fullmatch(text)
    ]
    found += [
        f"The cut points {text!r} should be like 'er=10,100', and at most 20."
        for text in settings.cuts
        if not CUTS.fullmatch(text)
    ]
    n_names = len(set(settings.arm_names))
    names_fit = n_names == len(settings.arm_names) and (
        n_names in (0, 2) or settings.control is not None
    )
    ranges: list[tuple[str, str, bool]] = [
        ("propensity", "between 0 and 1", settings.chance is None or 0 < settings.chance < 1),
        ("max_missing", "from 0 to 1", 0 <= settings.max_missing <= 1),
        ("trees", "from 50 to 10,000", 50 <= settings.trees <= 10_000),
        ("seed", "from 0 to 2,000,000,000", 0 <= settings.seed <= 2_000_000_000),
        ("horizon", "positive", settings.horizon is None or settings.horizon > 0),
        ("more_horizons", "positive", all(time > 0 for time in settings.more_horizons)),
        ("min_benefit", "at least 0", settings.min_benefit >= 0),
        ("arm_names", "a name for each arm, treated first", names_fit),
        ("censor_at", "positive", settings.censor_at is None or settings.censor_at > 0),
    ]
    return found + [f"{option(key)} must be {span}." for key, span, holds in ranges if not holds]


def trial_problems(settings: "Settings") -> Iterator[str]:
    """What rules out an emulated trial."""
    yield from settings.trial.problems(option)
    where = "where treatment starts during follow-up"
    for key, why in _NOT_FOR_A_TRIAL.items():
        if getattr(settings, key):
            yield f"{option(key)} cannot be used {where}: {why}."
    if not FAMILIES[settings.family].has_free_baseline:
        yield f"The {settings.family} family cannot be used {where}: give --family cox."
    for key in ("treatment", "treated", "control") if settings.treatment_time else ():
        if getattr(settings, key) is not None:
            yield f"{option(key)} cannot be used with --treatment-time, which says who was treated."
    if settings.entry and not (settings.id or settings.treatment_time):
        yield f"--entry needs --id {where}, to say whose each row is."


def _treatment_problems(settings: "Settings") -> Iterator[str]:
    if not (settings.treatment or settings.dose or settings.treatment_time):
        yield "The setting 'treatment' is required, or 'dose' for an amount of treatment."
    for key, why in _NOT_FOR_A_DOSE.items() if settings.dose else ():
        if getattr(settings, key) != type(settings).model_fields[key].default:
            yield f"{option(key)} cannot be used with --dose: {why}."


def _outcome_problems(settings: "Settings") -> Iterator[str]:
    family = FAMILIES[settings.family]
    given = {role for role in settings.roles if role in OUTCOME_ROLES} - {"entry", "cutoff"}
    if given not in map(set, family.forms):
        forms = ", or as ".join(" and ".join(map(option, form)) for form in family.forms)
        yield f"The {settings.family} family takes its outcome as {forms}."
    applies = {
        "entry": family.takes_entry,
        "cutoff": family.takes_cutoff,
        "exposure": family.takes_exposure,
        "levels": family.is_ordinal,
        "baseline": family.is_ordinal,
        "event_value": family.is_binary or "event" in given,
        "competing": "event" in given,
        "censored": "event" in given,
        "censor_at": "time" in given,
        "start": "outcome" not in given,
        "horizon": family.forms != (ONE_COLUMN,),
        "more_horizons": "outcome" not in given,
        "at_least": family.is_ordinal,
    }
    for key, fits in applies.items():
        if not fits and getattr(settings, key) not in (None, []):
            yield f"{option(key)} does not apply to this outcome of the {settings.family} family."
    if settings.competing and settings.cutoff:
        yield "tauforest has no model for --competing with right truncation (--cutoff)."
    if settings.min_benefit >= 1 and ("time" in given or family.is_binary or family.is_ordinal):
        yield "--min-benefit is a difference in probability here: write 2 points as 0.02."
    for key in ("min_benefit", "rule_covariates"):
        if getattr(settings, key) and not settings.better:
            yield f"{option(key)} needs --better."


def _model_problems(settings: "Settings") -> Iterator[str]:
    family = FAMILIES[settings.family]
    if settings.link is not None and settings.link not in family.links:
        yield f"The {settings.family} family's --link is one of {listing(family.links, 20)}, not {settings.link!r}."
    if not settings.compare:
        return
    from tauforest.learners.local import LocalForest  # slow to import, and seldom needed
    from tauforest.learners.methods import METHODS

    papers = [name for name, method in METHODS.items() if method.learner is LocalForest]
    for name in settings.compare:
        if name not in papers:
            yield f"--compare takes {listing(papers, 20)}, not {name!r}."
        elif METHODS[name].gao and not family.has_arm_information:
            yield f"--compare {name} is not defined for the {settings.family} family."
    if len(set(settings.compare)) < len(settings.compare):
        yield "--compare names a method twice."


def _protocol_problems(settings: "Settings") -> Iterator[str]:
    if settings.rule is not None and not settings.rule_conditions:
        yield f"The rule {settings.rule!r} should be like 'age < 72 and stage = II or nodes > 3'."
    if settings.harm_weight and (
        len(settings.harm_weight) != len(settings.harm) or min(settings.harm_weight) < 0
    ):
        yield "Give one --harm-weight of at least 0 for each --harm."
    family = FAMILIES[settings.family]
    if settings.is_net and not (
        settings.harm_weight or settings.time or family.is_binary or family.is_ordinal
    ):
        yield "--harm needs --harm-weight here: how many units of the outcome one harm is worth."
    taken = {settings.roles.get(role) for role in ("treatment", "outcome", "event")} | set(
        settings.names("covariates")
    )
    for _, columns in settings.further_outcomes:
        if len(columns) > 2:
            yield f"A further outcome is COL or TIME,EVENT, and not {','.join(columns)!r}. Repeat the option."
        if columns[-1] in taken:
            yield f"Column {columns[-1]!r} has another role, so it cannot be a further outcome."
        taken.add(columns[-1])
    if settings.further_outcomes and settings.entry:
        yield "--harm and --negative-control cannot be used with --entry."
    if settings.modifiers and settings.rule_covariates:
        yield "With --modifiers the rule asks about those, so leave out --rule-covariates."


def _role_problems(settings: "Settings") -> Iterator[str]:
    taken: dict[str, str] = {}
    for role, name in settings.roles.items():
        if name in taken and (taken[name], role) != ("cluster", "id"):
            yield f"Column {name!r} is given as both {option(taken[name])} and {option(role)}."
        taken.setdefault(name, role)
    for name in settings.names("covariates"):
        if taken.get(name) not in (None, "cluster", "strata", "entry", "start"):
            yield f"Column {name!r} is {option(taken[name])}, so it cannot be a covariate."
    if role := taken.get(clean_name(settings.imputation or ""), ""):
        yield f"Column {settings.imputation!r} is given as both --{role} and --imputation."
    if settings.adjust_for_cluster and not settings.cluster:
        yield "--adjust-for-cluster needs --cluster."
