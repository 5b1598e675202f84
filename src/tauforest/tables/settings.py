"""What a user says about a table: the columns' roles and the model."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

from tauforest.tables.table import TableError, clean_name, listing

FAMILIES = ("normal", "binomial", "poisson", "ordinal", "weibull", "cox", "transformation")
CENSORED_FAMILIES = ("weibull", "cox", "transformation")
OUTCOME_ROLES = ("outcome", "time", "event", "lower", "upper", "entry", "cutoff")
ROLES = ("treatment", *OUTCOME_ROLES, "exposure", "weights", "cluster", "id")
_CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.+?)\s*")

Label = str | float | bool  # YAML reads an unquoted yes as True


@dataclass(frozen=True)
class Settings:
    """One entry under `analyses` in a config file. docs/own-data.md explains each key."""

    file: str
    treatment: str
    family: str
    outcome: str | None = None
    time: str | None = None
    event: str | None = None
    lower: str | None = None
    upper: str | None = None
    entry: str | None = None
    cutoff: str | None = None
    exposure: str | None = None
    weights: str | None = None
    cluster: str | None = None
    id: str | None = None

    treated: Label | None = None
    event_value: Label | list[Label] | None = None
    levels: list[Label] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)
    adjust_for_cluster: bool = False
    where: list[str] = field(default_factory=list)
    censor_at: float | None = None
    max_missing: float = 1.0

    missing: list[Label] = field(default_factory=list)
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    link: str | None = None
    propensity: float | None = None
    trees: int = 500
    seed: int = 0
    compare: list[str] = field(default_factory=list)

    title: str | None = None
    source: str | None = None
    arm_names: list[str] = field(default_factory=list)
    event_name: str | None = None
    horizon: float | None = None
    time_unit: str | None = None
    subgroups: list[str] = field(default_factory=list)
    baseline: str | None = None

    @property
    def roles(self) -> dict[str, str]:
        """The column of each role that is in use."""
        return {role: clean_name(name) for role in ROLES if (name := getattr(self, role))}

    @property
    def conditions(self) -> list[tuple[str, str, str]]:
        """`where` as (column, operator, value)."""
        matches = filter(None, map(_CONDITION.fullmatch, self.where))
        return [(clean_name(m[1]), m[2], m[3].strip("'\"")) for m in matches]

    def names(self, key: str) -> list[str]:
        """The columns listed under `key`, spelt as the table's header is."""
        return list(dict.fromkeys(map(clean_name, getattr(self, key))))

    def columns(self) -> list[str]:
        """Every column that is named."""
        names = [*self.roles.values(), *(column for column, _, _ in self.conditions)]
        for key in ("covariates", "exclude", "factors", "subgroups"):
            names += self.names(key)
        return list(dict.fromkeys([*names, *filter(None, [self.baseline])]))

    def in_use(self) -> dict[str, Any]:
        """The settings that have a value, given or by default."""
        values = asdict(self) | {"adjust_for_cluster": self.adjust_for_cluster or None}
        values["max_missing"] = self.max_missing if self.max_missing < 1 else None
        return {key: value for key, value in values.items() if value not in (None, [])}

    def check(self) -> None:
        """Raises TableError for settings that no table could satisfy."""
        if self.family not in FAMILIES:
            raise TableError(f"The family {self.family!r} is none of {listing(FAMILIES, 9)}.")
        problems = [*self._outcome_problems(), *self._role_problems()]
        problems += [
            f"The condition {text!r} should be like 'age >= 18' or 'stage != IV'."
            for text in self.where
            if not _CONDITION.fullmatch(text)
        ]
        ranges: list[tuple[str, str, bool]] = [
            ("--propensity", "between 0 and 1", self.propensity is None or 0 < self.propensity < 1),
            ("--max-missing", "from 0 to 1", 0 <= self.max_missing <= 1),
            ("--trees", "from 50 to 10,000", 50 <= self.trees <= 10_000),
            ("--seed", "from 0 to 2,000,000,000", 0 <= self.seed <= 2_000_000_000),
            ("--horizon", "positive", self.horizon is None or self.horizon > 0),
            ("--arm-names", "two names, treated first", len(set(self.arm_names)) in (0, 2)),
            ("--censor-at", "positive", self.censor_at is None or self.censor_at > 0),
        ]
        problems += [f"{option} must be {span}." for option, span, holds in ranges if not holds]
        if problems:
            raise TableError(*problems)

    def _outcome_problems(self) -> list[str]:
        family = self.family
        given = {role for role in self.roles if role in OUTCOME_ROLES} - {"entry", "cutoff"}
        forms = {
            "--outcome": ({"outcome"}, family not in ("weibull", "cox")),
            "--time and --event": ({"time", "event"}, family in CENSORED_FAMILIES),
            "--lower and --upper": ({"lower", "upper"}, family in ("weibull", "transformation")),
        }
        allowed = {words: roles for words, (roles, fits) in forms.items() if fits}
        problems = []
        if given not in allowed.values():
            problems.append(f"The {family} family takes its outcome as {', or as '.join(allowed)}.")
        applies = {
            "entry": family in CENSORED_FAMILIES,
            "cutoff": family in ("weibull", "transformation"),
            "exposure": family == "poisson",
            "levels": family == "ordinal",
            "baseline": family == "ordinal",
            "event_value": family == "binomial" or "event" in given,
            "censor_at": "time" in given,
            "horizon": family in CENSORED_FAMILIES,
        }
        return problems + [
            f"--{key.replace('_', '-')} does not apply to this outcome of the {family} family."
            for key, fits in applies.items()
            if not fits and getattr(self, key) not in (None, [])
        ]

    def _role_problems(self) -> list[str]:
        problems = []
        taken: dict[str, str] = {}
        for role, name in self.roles.items():
            if name in taken and (taken[name], role) != ("cluster", "id"):
                problems.append(f"Column {name!r} is given as both --{taken[name]} and --{role}.")
            taken.setdefault(name, role)
        for name in self.names("covariates"):
            if taken.get(name) not in (None, "cluster", "entry"):
                problems.append(f"Column {name!r} is --{taken[name]}, so it cannot be a covariate.")
        if self.adjust_for_cluster and not self.cluster:
            problems.append("--adjust-for-cluster needs --cluster.")
        return problems
