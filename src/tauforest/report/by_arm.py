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
    of: Own, name: str, caption: str, rows_of: Callable[[Own], Iterable[Row]], n_labels: int = 1
) -> Table:
    """The rows of each comparison. If there are several, a first column names the arm."""
    rows: list[Row] = []
    for own in of.comparisons:
        for k, row in enumerate(rows_of(own)):
            rows.append({"Arm": "" if k else own.treated} | row if own.in_view else row)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[row.get(column, "") for column in columns] for row in rows]
    n_labels += columns[:1] == ["Arm"]
    return Table(name, caption + terms(of).unadjusted, columns, cells, n_labels)


def with_arm(own: Analysed) -> str:
    """Such as " with surgery". It is empty where there is only one comparison."""
    return say(terms(own).with_arm, own)


def lead(own: Analysed) -> str:
    """`with_arm`, to stand before a paragraph."""
    return say(terms(own).lead, own)


def drawn_alone(of: Own) -> list[Own]:
    """The comparisons that get figures of their own: the only one, or else none."""
    return [own for own in of.comparisons if not own.in_view]
