"""Readable names and units for a table's columns and levels."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from tauforest.analysis import describe
from tauforest.analysis.disclosure import Disclosure
from tauforest.errors import InputError
from tauforest.estimates.rounding import cut_text
from tauforest.estimates.views import Names
from tauforest.families.registry import get_family
from tauforest.families.scales import EffectScale
from tauforest.inputs.covariates import STRATA, label_text
from tauforest.tables.cohort import Cohort
from tauforest.tables.read import read_table
from tauforest.tables.table import clean_name, listing


@dataclass(frozen=True)
class Labels:
    """Whatever has no label is shown as the table has it."""

    names: dict[str, str] = field(default_factory=dict)  # by column, or by "column=level"
    units: dict[str, str] = field(default_factory=dict)  # by column

    @classmethod
    def read(cls, cohort: Cohort, file: str | None, earlier: Self | None = None) -> Self:
        """Those that came with the table, then the `earlier` ones, then those in `file`."""
        names = cohort.about.column_labels | (earlier.names if earlier else {})
        units = dict(earlier.units) if earlier else {}
        if cohort.about.dose_unit:
            units[cohort.about.roles["dose"]] = cohort.about.dose_unit
        columns = dict.fromkeys(
            [*cohort.X, *cohort.about.roles.values(), *(each.name for each in cohort.about.further)]
        )
        if file:
            table = _dictionary(file)
            if table.index.intersection(list(columns)).empty:
                raise InputError(f"{file} labels none of the columns {listing(columns, 10)}.")
            names |= table["label"].dropna().to_dict()
            units |= table["unit"].dropna().to_dict()
        uses = Counter(names.get(name, name) for name in columns)
        alike = [name for name in columns if name in names and uses[names[name]] > 1]
        names |= {name: f"{names[name]} [{name}]" for name in alike}
        if (strata := cohort.about.roles.get("strata")) and STRATA not in names:
            names[STRATA] = names.get(strata, strata)
        return cls(names, units)

    def name(self, column: str) -> str:
        """Such as "Age"."""
        return self.names.get(column, column)

    def with_unit(self, column: str) -> str:
        """Such as "Age (years)"."""
        unit = self.units.get(column)
        return f"{self.name(column)} ({unit})" if unit else self.name(column)

    def level(self, column: str, level: str) -> str:
        """Such as "postmenopausal" for the level 1 of meno."""
        return self.names.get(f"{column}={level}", level)

    def shown(self, column: pd.Series, rules: Disclosure) -> pd.Series:
        """A covariate as tables show it: under its label, and with rare levels pooled."""
        name = str(column.name)
        if not describe.is_continuous(column):
            column = describe.pooled(column, rules)
            levels = [self.level(name, level) for level in column.array.categories]
            column = describe.relabelled(column, levels, levels)
        return column.rename(self.with_unit(name))


def _dictionary(file: str) -> pd.DataFrame:
    """The file's labels and units, indexed by column."""
    frame = read_table(file, ["column", "label", "unit"]).frame.rename(columns=str.lower)
    if not {"column", "label"} <= set(frame):
        raise InputError(f"{file} needs a header with column, label and perhaps unit.")
    frame = frame.reindex(columns=["column", "label", "unit"]).astype(object)
    frame = frame.map(lambda cell: clean_name(label_text(cell)) or None, na_action="ignore")
    frame = frame.dropna(subset="column").set_index("column")
    if frame.index.has_duplicates:
        raise InputError(f"{file} lists {listing(frame.index[frame.index.duplicated()])} twice.")
    return frame


def names_of(cohort: Cohort) -> Names:
    """What the table of estimates calls the outcomes and the treatments."""
    about, roles = cohort.about, cohort.about.roles
    column = next(roles[role] for role in ("event", "outcome", "lower") if role in roles)
    outcomes = (
        [str(about.event), *map(about.cause_name, about.causes)] if about.competing else [column]
    )
    if "dose" in roles:
        return Names.of_a_dose(outcomes, roles["dose"])
    further = [(each.name, get_family(each.family).scale) for each in about.further]
    return Names(outcomes, [cohort.arms[k] for k in sorted(cohort.arms)], further)


@dataclass(frozen=True)
class PerAmount(EffectScale):
    """A slope, which is per unit of dose, as the named ratio or difference for some amount."""

    amount: float = 1.0

    @classmethod
    def of(cls, scale: EffectScale, amount: float, unit: str | None) -> Self:
        """Such as "hazard ratio per 10 mg", from a forest's `scale`."""
        words = unit or "unit" if amount == 1 else f"{cut_text(amount)} {unit or 'units'}"
        return cls(scale.name.replace("unit of dose", words), scale.is_ratio, scale.sign, amount)

    def transform(self, tau: Any) -> Any:
        return super().transform(self.amount * tau)
