"""From a table of stacked imputations to a cohort for each, and one of what was recorded."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from tauforest import checks
from tauforest.inputs.covariates import STRATA
from tauforest.inputs.draft import COPIES
from tauforest.inputs.limits import MIN_ROWS_PER_ARM
from tauforest.tables import stacks
from tauforest.tables.cohort import COVARIATE, IMPUTED_OUTCOME, Cohort
from tauforest.tables.prepare import Preparation, read_source
from tauforest.tables.settings import OUTCOME_ROLES, Settings
from tauforest.tables.table import Table, TableError, listing

_OUTCOME = (*OUTCOME_ROLES, "exposure")
_LEAST_ALIKE = 0.9  # the share of patients for whom some column must agree, if they have no id


class Imputed(NamedTuple):
    """All cohorts have the same patients in the same rows, and the same columns."""

    cohort: Cohort  # to describe the patients by: all that was imputed is missing here
    imputations: list[Cohort]


def prepare_imputations(settings: Settings, frame: checks.Table | None = None) -> Imputed:
    """`prepare` for each imputation. Raises TableError if they cannot be pooled."""
    table, *source = read_source(settings, frame)
    layout, cohorts = stacks.find_layout(table, settings), {}
    for label, rows in layout.imputations.items():
        try:
            cohort = Preparation(stacks.part(table, rows), layout.settings).cohort(*source)
        except TableError as error:
            raise TableError(*(f"In imputation {label}: {p}" for p in error.problems)) from None
        cohorts[label] = replace(cohort, rows=_by_patient(cohort.rows.loc[rows]))
    if problems := list(_unlike_columns(cohorts)):
        raise TableError(*problems)
    first, *others = cohorts.values()
    if first.about.roles.get("cluster") == COPIES:  # a guess, which imputed values can change
        others = [replace(c, rows=c.rows.assign(cluster=first.rows["cluster"])) for c in others]
    differs = pd.DataFrame(False, first.rows.index, first.rows.columns)
    for other in others:
        differs |= (first.rows != other.rows) & (first.rows.notna() | other.rows.notna())
    if problem := next(_unlike_patients(first, differs, table, layout), None):
        raise TableError(problem)

    imputed = _imputed_cells(first, differs, table, layout)
    of_outcome = imputed.filter(_OUTCOME).any(axis=1)
    flags = {IMPUTED_OUTCOME: of_outcome} if of_outcome.any() else {}
    each = [
        Cohort(cohort.rows.assign(**flags), replace(cohort.about, causes=first.about.causes))
        for cohort in [first, *others]
    ]
    return Imputed(_as_recorded(each, imputed, layout), each)


def _by_patient(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows under the patients' numbers, with clusters that are numbered in their order."""
    rows = rows.set_axis(pd.RangeIndex(1, len(rows) + 1))
    for role in rows.columns.intersection(["cluster", "strata"]):
        codes = pd.Series(pd.factorize(rows[role])[0], rows.index)
        rows[role] = codes.where(codes >= 0)
    return rows


def _name(cohort: Cohort, column: str) -> str:
    """What the table calls this column of `Cohort.rows`."""
    role = "strata" if column == COVARIATE + STRATA else column
    return cohort.about.roles.get(role, column.removeprefix(COVARIATE))


def _unlike_columns(cohorts: dict[str, Cohort]) -> Iterator[str]:
    """Each covariate must be one in all imputations, with the same levels if it has any."""

    def reading(cohort: Cohort, column: str) -> str | list[str]:
        if column not in cohort.rows:
            return "left out"
        kind = cohort.rows[column].dtype
        return list(kind.categories) if kind == "category" else "read as numbers"

    (label, first), *_ = cohorts.items()
    columns = dict.fromkeys(name for cohort in cohorts.values() for name in cohort.rows)
    for column in (name for name in columns if name.startswith(COVARIATE) or name == "outcome"):
        for other, cohort in cohorts.items():
            if (pair := (reading(first, column), reading(cohort, column)))[0] != pair[1]:
                a, b = (r if isinstance(r, str) else f"read as labels ({listing(r)})" for r in pair)
                yield (
                    f"Column {_name(first, column)!r} is {a} in imputation {label}, but {b} in "
                    f"imputation {other}. Impute labels as labels, or settle it with --factors, "
                    "--as-is or --exclude."
                )
                break
    if len({tuple(cohort.rows.filter(["cluster"])) for cohort in cohorts.values()}) > 1:
        yield "Only in some imputations do rows seem to repeat a patient. Give --cluster."


def _unlike_patients(
    first: Cohort, differs: pd.DataFrame, table: Table, layout: stacks.Layout
) -> Iterator[str]:
    """Reasons not to pool, the likeliest cause first. `differs` flags cells of `Cohort.rows`."""
    file_rows = next(iter(layout.imputations.values()))
    used = differs.loc[first.population.used.index]

    def where(column: str) -> str:
        return table.where(file_rows[differs[column].to_numpy()])

    measured = used[[name for name in used if name.startswith(COVARIATE) or name in _OUTCOME]]
    if layout.key is None and measured.mean().min() > 1 - _LEAST_ALIKE:
        yield (
            "The imputations do not seem to have their patients in the same order: every column "
            "differs between them in many rows. Name the patients' id as --id."
        )
    if differs["reason"].any():
        yield (
            f"The imputations differ in which patients can be used, as for {where('reason')}. "
            "tauforest pools only over the same patients, so select them by columns that were "
            "not imputed, and impute a value in all imputations or in none."
        )
    for role in used.columns.intersection(
        ["treatment", "dose", "weights", "cluster", "strata", "id"]
    ):
        if used[role].any() and role in first.about.roles:
            yield (
                f"Column {_name(first, role)!r} differs between the imputations, as for the "
                f"patient in {where(role)}. tauforest cannot pool over an imputed --{role}: leave "
                "out the patients who lack it. If it was not imputed, the rows do not line up: "
                "name the patients' id as --id."
            )


def _imputed_cells(
    first: Cohort, differs: pd.DataFrame, table: Table, layout: stacks.Layout
) -> pd.DataFrame:
    """Those that differ between the imputations, and those that the original data lack."""
    imputed = differs[[n for n in differs if n.startswith(COVARIATE) or n in _OUTCOME]].copy()
    if layout.original is not None:
        for column in imputed:
            was_gap = stacks.gaps(table, layout.settings, layout.original, _name(first, column))
            imputed[column] |= was_gap.to_numpy() & first.rows[column].notna()
    imputed.loc[first.rows["reason"] != "", imputed.columns.intersection(_OUTCOME)] = False
    return imputed


def _as_recorded(each: list[Cohort], imputed: pd.DataFrame, layout: stacks.Layout) -> Cohort:
    """The patients without their imputed values, and with all that was noted of any imputation."""
    first = each[0]
    rows = first.rows.assign(**{name: first.rows[name].mask(imputed[name]) for name in imputed})
    in_use = imputed.loc[first.used.index]
    for column in in_use:
        if (~in_use[column]).groupby(first.treatment).sum().min() < MIN_ROWS_PER_ARM:
            raise TableError(
                f"Column {_name(first, column)!r} is imputed, or differs between the imputations, "
                "for nearly every patient of an arm. If it was computed from imputed values, as a "
                "propensity score is, leave it out with --exclude."
            )
    matched = f"by {layout.key!r}" if layout.key else "by their order"
    note = (
        f"The table stacks {len(each)} imputations, whose patients are matched {matched}. Each is "
        "fitted apart, and the results are pooled. All counts are of patients."
    )
    if layout.original is not None:
        note += " The original data, numbered 0, are not fitted."
    notes = [
        text for text in first.about.notes if all(text in cohort.about.notes for cohort in each)
    ]
    if IMPUTED_OUTCOME in rows:
        notes.append(
            "Some outcomes are imputed. The arms' events, follow-up and unadjusted figures are "
            "those of the recorded outcomes."
        )
    about = replace(
        first.about,
        notes=[note, *notes],
        warnings=list(dict.fromkeys(text for cohort in each for text in cohort.about.warnings)),
        n_imputations=len(each),
        imputed={_name(first, name): int(n) for name, n in in_use.sum().items() if n},
        has_original=layout.original is not None,
    )
    return Cohort(rows, about)
