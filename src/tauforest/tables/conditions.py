"""The rows that --where keeps, and which of its values must not be shown."""

import pandas as pd

from tauforest.inputs import screening
from tauforest.inputs.limits import MIN_COUNT
from tauforest.tables import cells, roles
from tauforest.tables.draft import TableDraft
from tauforest.tables.settings import Settings
from tauforest.tables.table import TableError

WITHHELD = "(withheld)"  # in place of a condition's value


def select_rows(draft: TableDraft) -> list[str]:
    """Leaves out the rows that fail a condition. Returns the columns whose values are withheld."""
    private = []
    for name, operator, value in draft.settings.conditions:
        if value == WITHHELD:
            raise TableError(
                f"The value in the condition on {name!r} was withheld from these settings. "
                "steps/config.yaml, among the same results, has them in full."
            )
        if name in draft.table.frame:
            with draft.collecting():
                column = draft.column(name)
                meets = roles.meets(draft.table, column, operator, value)
                named = {"=": meets, "==": meets, "!=": column.notna() & ~meets}.get(operator)
                if _is_id(draft, name) or (named is not None and _are_few_patients(draft, named)):
                    private.append(name)
                shown = WITHHELD if name in private else value
                draft.leave_out(~meets, f"condition {name} {operator} {shown} not met")
    if not draft.in_use.any():
        raise TableError(*draft.problems, "No row meets the --where conditions.")
    return private


def without_values(settings: Settings, private: list[str]) -> Settings:
    """The settings as they may be shown: without the values of conditions on these columns."""
    where = [
        f"{name} {operator} {WITHHELD}" if name in private else text
        for text, (name, operator, _) in zip(settings.where, settings.conditions, strict=True)
    ]
    return settings.model_copy(update={"where": where})


def _is_id(draft: TableDraft, name: str) -> bool:
    if name == draft.roles.get("id"):
        return True
    return screening.is_id(name, cells.tidy(draft.table, name))


def _are_few_patients(draft: TableDraft, rows: pd.Series) -> bool:
    """By their number, or by any id. Their value, such as a name or a birthday, points to them."""
    frame = draft.table.frame
    ids = [
        name
        for name in frame
        if name == draft.roles.get("id")
        or (screening.named_like_patient(name) and frame[name].nunique() >= MIN_COUNT)
    ]
    picked = frame.loc[rows.index[rows], ids]
    return min([len(picked), *picked.nunique()]) < MIN_COUNT
