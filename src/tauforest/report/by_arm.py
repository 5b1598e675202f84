"""Tables and figures that have a part for each arm against the control."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from tauforest.analysis.analysed import Analysed
from tauforest.report.blocks import Cell, Table
from tauforest.report.terms import say, terms

Own = TypeVar("Own", bound=Analysed)
#: A table's row, as cells by their columns' headings.
Row = dict[str, Cell]


def table(
    results: Own,
    name: str,
    caption: str,
    rows_of: Callable[[Own], Iterable[Row]],
    n_labels: int = 1,
) -> Table:
    """The rows of each comparison. If there are several, a first column names the arm."""
    rows: list[Row] = []
    for comparison in results.comparisons:
        for k, row in enumerate(rows_of(comparison)):
            rows.append(
                {"Arm": "" if k else comparison.treated} | row if comparison.in_view else row
            )
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[row.get(column, "") for column in columns] for row in rows]
    n_labels += columns[:1] == ["Arm"]
    return Table(name, caption + terms(results).unadjusted, columns, cells, n_labels)


def with_arm(comparison: Analysed) -> str:
    """Such as " with surgery". It is empty where there is only one comparison."""
    return say(terms(comparison).with_arm, comparison)


def lead(comparison: Analysed) -> str:
    """`with_arm`, to stand before a paragraph."""
    return say(terms(comparison).lead, comparison)


def drawn_alone(results: Own) -> list[Own]:
    """The comparisons that get figures of their own: the only one, or else none."""
    return [comparison for comparison in results.comparisons if not comparison.in_view]
