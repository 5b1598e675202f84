"""What a user says about a table: the columns' roles, the model and the report's words.

Each key is declared once, below. The command's options, the checks on a config and the part of the
settings that each step of the workflow depends on are all derived from these declarations.
"""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tauforest.estimates.estimand import OWN_POPULATIONS
from tauforest.families.registry import FAMILIES
from tauforest.inputs.draft import OUTCOME_ROLES as OUTCOME_ROLES
from tauforest.inputs.limits import MAX_ARMS
from tauforest.inputs.target_trial import TargetTrial
from tauforest.tables import setting_checks
from tauforest.tables.setting_checks import CONDITION, CUTS
from tauforest.tables.setting_checks import option as option
from tauforest.tables.table import TableError, clean_name

ROLES = (
    *("treatment", "dose", "treatment_time", *OUTCOME_ROLES),
    *("start", "exposure", "weights", "cluster", "strata", "id", "eligible"),
)
Label = str | bool | int | float  # YAML reads an unquoted yes as True


class Step(IntEnum):
    """The steps of an analysis, in order. Changing a key redoes its step and the later ones."""

    PREPARE = auto()
    FOREST = auto()
    COMPARE = auto()
    FINDINGS = auto()
    REPORT = auto()


class Group(Enum):
    """The headings of `tauforest analyze --help`."""

    QUESTION = "the question"
    TRIAL = "treatment that starts during follow-up"
    ROWS = "rows and covariates"
    FILE = "reading the file"
    MODEL = "the model"
    DECISION = "benefit, and whom to treat"
    PROTOCOL = "what the protocol specifies"
    REPORT = "the report"


@dataclass(frozen=True)
class Key:
    """How a setting is shown as an option, and the first step whose result depends on it."""

    group: Group
    metavar: str | None  # "A,B" is a list with commas, and None a flag
    help: str
    step: Step = Step.PREPARE


_FAMILY_HELP = ", ".join(f"{name} ({kind.suits})" for name, kind in FAMILIES.items())
_LINK_HELP = "; ".join(
    f"{name}: {', '.join(kind.links)}" for name, kind in FAMILIES.items() if len(kind.links) > 1
)
_QUESTION, _TRIAL, _ROWS, _FILE, _MODEL, _DECISION, _PROTOCOL, _REPORT = Group
#: The keys that ask for an emulated trial, and those on which one depends from the first step.
TRIAL_KEYS = ("treatment_time", "strategy", "grace", "landmark", "period", "eligible")
_READ_BY_A_TRIAL = ("horizon", "time_unit", "trees", "seed")


class Settings(BaseModel):
    """The options of `tauforest analyze`, or one entry under `analyses` in a config file.

    Settings that no table could satisfy raise a `TableError` with all their problems.
    docs/own-data.md explains each key.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # One line for each key.
    # fmt: off
    # ruff: noqa: E501
    file: Annotated[str, Key(_FILE, "FILE", "CSV, TSV, Excel, Parquet, SPSS, Stata, SAS or R")]

    treatment: Annotated[str | None, Key(_QUESTION, "COL", "the column with the arms")] = None
    treated: Annotated[Label | None, Key(_QUESTION, "LABEL", "the treated arm, unless 1, yes or true")] = None
    control: Annotated[Label | None, Key(_QUESTION, "LABEL", f"the arm with which all others are compared; allows up to {MAX_ARMS} arms")] = None
    dose: Annotated[str | None, Key(_QUESTION, "COL", "an amount of treatment, in place of --treatment")] = None
    family: Annotated[str, Key(_QUESTION, "F", f"the outcome's model: {_FAMILY_HELP}")]
    outcome: Annotated[str | None, Key(_QUESTION, "COL", "the outcome, if it is one column")] = None
    time: Annotated[str | None, Key(_QUESTION, "COL", "the time of the event or of censoring")] = None
    start: Annotated[str | None, Key(_QUESTION, "COL", "the start of follow-up, if the times are dates")] = None
    event: Annotated[str | None, Key(_QUESTION, "COL", "whether the event was seen")] = None
    event_value: Annotated[Label | list[Label] | None, Key(_QUESTION, "A,B", "the values that mean the event, unless 1, yes or true")] = None
    competing: Annotated[list[Label], Key(_QUESTION, "A,B", "the values of --event that are competing events; the rest are censored")] = []
    censored: Annotated[list[Label], Key(_QUESTION, "A,B", "the values of --event that only end follow-up, if there are several")] = []
    levels: Annotated[list[Label], Key(_QUESTION, "A,B", "an ordinal outcome's labels, lowest first")] = []
    lower: Annotated[str | None, Key(_QUESTION, "COL", "an interval's lower end; empty if left-censored")] = None
    upper: Annotated[str | None, Key(_QUESTION, "COL", "an interval's upper end; empty if right-censored")] = None
    entry: Annotated[str | None, Key(_QUESTION, "COL", "the time of delayed entry (left truncation)")] = None
    cutoff: Annotated[str | None, Key(_QUESTION, "COL", "the last time that could be seen (right truncation)")] = None
    exposure: Annotated[str | None, Key(_QUESTION, "COL", "the time at risk behind a count, not logged")] = None
    censor_at: Annotated[float | None, Key(_QUESTION, "T", "end follow-up at this time")] = None

    treatment_time: Annotated[str | None, Key(_TRIAL, "COL", "in place of --treatment: the time or date at which it began; empty for never. Intervals need only --id and --entry")] = None
    strategy: Annotated[Literal["sustained", "start", "grace"] | None, Key(_TRIAL, "NAME", "sustained, the default: start now and stay on it, against not starting; start: now against not now, whatever follows; grace: start within --grace, against not starting")] = None
    grace: Annotated[float | None, Key(_TRIAL, "G", "the time within which to start")] = None
    landmark: Annotated[float | None, Key(_TRIAL, "L", "one trial at this time: those who have started by then against the rest")] = None
    period: Annotated[float | None, Key(_TRIAL, "P", "the spacing of trials; by default, periods hold about equally many starts")] = None
    eligible: Annotated[str | None, Key(_TRIAL, "COL", "yes in the rows in which a patient may enter a trial")] = None

    covariates: Annotated[list[str], Key(_ROWS, "A,B", "default: all other columns but ids, dates and free text")] = []
    exclude: Annotated[list[str], Key(_ROWS, "A,B", "columns to leave out, such as all recorded after treatment began")] = []
    factors: Annotated[list[str], Key(_ROWS, "A,B", "columns whose numbers are labels")] = []
    as_is: Annotated[list[str], Key(_ROWS, "A,B", "columns that tauforest doubts, but whose values are real and in order")] = []
    where: Annotated[list[str], Key(_ROWS, "TEST", "keep the rows that meet, say, 'age >= 18'; may be repeated")] = []
    max_missing: Annotated[float, Key(_ROWS, "SHARE", "drop covariates with more missing")] = 1.0
    weights: Annotated[str | None, Key(_ROWS, "COL", "sampling weights; only their proportions matter")] = None
    cluster: Annotated[str | None, Key(_ROWS, "COL", "rows that depend on each other, such as a hospital's patients")] = None
    strata: Annotated[str | None, Key(_ROWS, "COL", "the strata of a survey or a trial, within which clusters or patients were drawn")] = None
    adjust_for_cluster: Annotated[bool, Key(_ROWS, None, "adjust for the cluster even where that is not the default")] = False
    id: Annotated[str | None, Key(_ROWS, "COL", "the patients' id, which is copied into the table of effects")] = None
    imputation: Annotated[str | None, Key(_ROWS, "COL", "the column that numbers stacked imputations, which are then pooled")] = None

    missing: Annotated[list[Label], Key(_FILE, "A,B", "further codes for missing values, as in --missing=-99,unknown; bmi:999 is for one column")] = []
    sheet: Annotated[str | None, Key(_FILE, "NAME", "the sheet, or the object in an R file")] = None
    encoding: Annotated[str | None, Key(_FILE, "NAME", "if not UTF-8, UTF-16 or cp1252")] = None
    date_format: Annotated[str | None, Key(_FILE, "FORM", "the dates' form in strptime's notation, if in doubt")] = None
    decimal: Annotated[Literal[".", ","] | None, Key(_FILE, "MARK", "the decimal mark: . or ,")] = None

    link: Annotated[str | None, Key(_MODEL, "NAME", f"the first is the default; {_LINK_HELP}")] = None
    propensity: Annotated[float | str | None, Key(_MODEL, "P", "a randomised trial's chance of treatment; with several arms, of each one but the control. Or a column with each row's known chance"), Field(union_mode="left_to_right")] = None
    trees: Annotated[int, Key(_MODEL, "N", "default: 500", Step.FOREST)] = 500
    seed: Annotated[int, Key(_MODEL, "N", "default: 0", Step.FOREST)] = 0
    compare: Annotated[list[str], Key(_MODEL, "A,B", "also fit these methods of the paper, such as naive,robinson", Step.COMPARE)] = []

    horizon: Annotated[float | None, Key(_DECISION, "T", "the time for absolute effects; by default a round one", Step.FINDINGS)] = None
    more_horizons: Annotated[list[float], Key(_DECISION, "A,B", "further times for the overall absolute effect", Step.FINDINGS)] = []
    at_least: Annotated[Label | None, Key(_DECISION, "LEVEL", "an ordinal outcome's absolute effects concern this level or a higher one", Step.FINDINGS)] = None
    better: Annotated[Literal["higher", "lower"] | None, Key(_DECISION, "WAY", "higher or lower: which outcome is good. A longer time is higher, and so is a lower cumulative incidence. Adds the rule", Step.FINDINGS)] = None
    min_benefit: Annotated[float, Key(_DECISION, "D", "the smallest worthwhile absolute benefit; 2 points are 0.02", Step.FINDINGS)] = 0.0
    rule_covariates: Annotated[list[str], Key(_DECISION, "A,B", "the covariates that the rule may ask about; default: all but the cluster", Step.FINDINGS)] = []

    target: Annotated[str, Key(_PROTOCOL, "WHO", "the population of all absolute effects: all, the default; treated; control; overlap; or a FILE with other patients' covariates", Step.FINDINGS)] = "all"
    modifiers: Annotated[list[str], Key(_PROTOCOL, "A,B", "covariates that were named in advance. All are adjusted for, but effects, tests and rules are given these alone", Step.FOREST)] = []
    harm: Annotated[list[str], Key(_PROTOCOL, "COL", "a bad outcome that treatment may cause: a yes/no column, or TIME,EVENT; may be repeated")] = []
    harm_weight: Annotated[list[float], Key(_PROTOCOL, "W", "how many main events one such harm is worth; one for each --harm; default: 1", Step.FINDINGS)] = []
    negative_control: Annotated[list[str], Key(_PROTOCOL, "COL", "an outcome that treatment cannot affect: a column, or TIME,EVENT; may be repeated")] = []
    score: Annotated[str | None, Key(_PROTOCOL, "COL", "a known risk score among the covariates, by which effects are shown", Step.FINDINGS)] = None
    rule: Annotated[str | None, Key(_PROTOCOL, "TEST", "a guideline to judge: treat if, say, 'age < 72 and stage = II'", Step.FINDINGS)] = None

    title: Annotated[str | None, Key(_REPORT, "TEXT", "the report's heading", Step.REPORT)] = None
    source: Annotated[str | None, Key(_REPORT, "TEXT", "a sentence on where the data come from", Step.REPORT)] = None
    arm_names: Annotated[list[str], Key(_REPORT, "A,B", "what to call the arms: the treated first, and the control last", Step.FINDINGS)] = []
    event_name: Annotated[str | None, Key(_REPORT, "WORD", "what to call the event, such as death", Step.FINDINGS)] = None
    time_unit: Annotated[str | None, Key(_REPORT, "WORD", "such as days", Step.FINDINGS)] = None
    labels: Annotated[str | None, Key(_REPORT, "FILE", "a table of readable names, with the columns column, label and perhaps unit", Step.FINDINGS)] = None
    subgroups: Annotated[list[str], Key(_REPORT, "A,B", "covariates for the subgroup table, best chosen beforehand")] = []
    cuts: Annotated[list[str], Key(_REPORT, "COL=A,B", "a subgroup covariate's cut points, as in er=10,100; may be repeated", Step.FINDINGS)] = []
    baseline: Annotated[str | None, Key(_REPORT, "COL", "an ordinal outcome's starting score, for an alluvial plot")] = None
    exact_counts: Annotated[bool, Key(_REPORT, None, "show counts from 1 to 4 too, which may identify patients", Step.REPORT)] = False
    # fmt: on

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise TableError(*dict.fromkeys(_type_problems(error, values))) from None
        self.check()

    @property
    def roles(self) -> dict[str, str]:
        """The column of each role that is in use."""
        named = {role: getattr(self, role) for role in (*ROLES, "propensity")}
        return {role: clean_name(v) for role, v in named.items() if v and isinstance(v, str)}

    @property
    def chance(self) -> float | None:
        """`propensity`, if it is one for all rows. That declares a randomised trial."""
        return None if isinstance(self.propensity, str) else self.propensity

    @property
    def target_file(self) -> str | None:
        """`target`, unless it names some of the study's own patients."""
        return None if self.target in OWN_POPULATIONS else self.target

    @property
    def asks_for_a_trial(self) -> bool:
        """Is any of `TRIAL_KEYS` given?"""
        return any(getattr(self, key) is not None for key in TRIAL_KEYS)

    @property
    def may_emulate(self) -> bool:
        """Patients' intervals need a trial too, if the table shows that their treatment changes."""
        return self.asks_for_a_trial or bool(
            self.id and self.entry and self.time and self.treatment
        )

    @property
    def trial(self) -> TargetTrial:
        """The protocol, if a trial is emulated."""
        return TargetTrial(self.strategy, self.horizon, self.grace, self.landmark, self.period)

    @property
    def event_values(self) -> list[Label]:
        """`event_value` as a list."""
        wanted = self.event_value
        return [] if wanted is None else wanted if isinstance(wanted, list) else [wanted]

    @property
    def conditions(self) -> list[tuple[str, str, str]]:
        """`where` as (column, operator, value)."""
        return _conditions(self.where)

    @property
    def rule_conditions(self) -> list[list[tuple[str, str, str]]]:
        """`rule` as alternatives, each of whose conditions must all hold. Empty if it is faulty."""
        parts = [
            re.split(r"(?i)\s+and\s+", part) for part in re.split(r"(?i)\s+or\s+", self.rule or "")
        ]
        either = [_conditions(both) for both in parts]
        return either if list(map(len, either)) == list(map(len, parts)) else []

    @property
    def further_outcomes(self) -> list[tuple[bool, list[str]]]:
        """For each harm and then each negative control: whether it is a harm, and its columns."""
        listed = [
            *((True, text) for text in self.harm),
            *((False, text) for text in self.negative_control),
        ]
        return [(is_harm, list(map(clean_name, text.split(",")))) for is_harm, text in listed]

    @property
    def harm_weights(self) -> list[float]:
        """One for each harm."""
        return self.harm_weight or [1.0] * len(self.harm)

    @property
    def is_net(self) -> bool:
        """Do rules weigh harms against the benefit?"""
        return bool(self.harm and self.better)

    @property
    def cut_points(self) -> dict[str, list[float]]:
        """`cuts` by column, in rising order."""
        matches = filter(None, map(CUTS.fullmatch, self.cuts))
        return {clean_name(m[1]): sorted(set(map(float, m[2].split(",")))) for m in matches}

    def names(self, key: str) -> list[str]:
        """The columns listed under `key`, spelt as the table's header is."""
        return list(dict.fromkeys(map(clean_name, getattr(self, key))))

    def columns(self) -> list[str]:
        """Every column that is named."""
        names = [*self.roles.values(), *(column for column, _, _ in self.conditions)]
        for key in ("covariates", "exclude", "factors", "as_is", "subgroups", "modifiers"):
            names += self.names(key)
        names += [name for _, columns in self.further_outcomes for name in columns]
        return list(dict.fromkeys([*names, *filter(None, [self.baseline, self.imputation])]))

    def in_use(self) -> dict[str, Any]:
        """The settings that differ from their defaults, and the trees and the seed."""
        return self.model_dump(exclude_defaults=True) | {"trees": self.trees, "seed": self.seed}

    def read_by(self, step: Step) -> dict[str, Any]:
        """The settings on which the result of `step` depends, without those at their defaults."""
        given = self.model_dump(exclude_defaults=True)
        early = _READ_BY_A_TRIAL if self.may_emulate else ()
        return {
            key: value for key, value in given.items() if KEYS[key].step <= step or key in early
        }

    def check(self) -> None:
        """Raises TableError for settings that no table could satisfy."""
        if problems := setting_checks.problems(self):
            raise TableError(*dict.fromkeys(problems))


#: Each setting's declaration, by name.
KEYS: dict[str, Key] = {name: field.metadata[0] for name, field in Settings.model_fields.items()}


def _conditions(texts: list[str]) -> list[tuple[str, str, str]]:
    matches = filter(None, map(CONDITION.fullmatch, texts))
    return [(clean_name(m[1]), m[2], m[3].strip("'\"")) for m in matches]


def with_absolute_paths(values: dict[str, Any]) -> dict[str, Any]:
    """These settings with the files that they name, as those are found from any folder."""
    files = {key: values.get(key) for key in ("labels", "target")}
    return values | {
        key: os.path.abspath(file)
        for key, file in files.items()
        if isinstance(file, str | os.PathLike) and file and file not in OWN_POPULATIONS
    }


def _type_problems(error: ValidationError, values: dict[str, Any]) -> Iterator[str]:
    """A sentence for each key that is unknown, absent or of the wrong type."""
    first_of_each_key = {str(detail["loc"][0]): detail for detail in reversed(error.errors())}
    for key, detail in reversed(first_of_each_key.items()):
        if detail["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, KEYS, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            yield f"There is no setting {key!r}.{hint}"
        elif detail["type"] == "missing":
            yield f"The setting {key!r} is required."
        else:
            reason = detail["msg"].replace("Input", "it", 1).replace("valid ", "")
            yield f"{option(key)} cannot be {values[key]!r}: {reason}."
