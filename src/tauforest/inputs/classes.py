"""Categories that are written as numbers, such as 0, 1, 2, 3+."""

import re

import pandas as pd

_OPEN_END = re.compile(
    r"(?i)(?:[<>≤≥]=?|over|under|more than|less than|at least) ?(\d+)"
    r"|(\d+) ?(?:\+|(?:or|and) (?:more|over|above|higher|less|fewer|under))"
)
_RANGE_OR_STAGE = re.compile(r"(?i)\d+ ?(?:-|\u2013|to) ?\d+|\d+[a-z]")
_COMMON = 10  # cells; fewer words among numbers may be slips


def are_classes(numbers: pd.Series, others: pd.Series) -> bool:
    """Do a column's few `numbers` and its `others` cells name classes, and not measurements?

    The numbers must be whole, and another cell a range, a stage such as 3b, or an open end. That
    must lie beyond the numbers. <5 is a limit of detection among 3, 4, 5 and 6, and also beside
    numbers with gaps, such as 8, 12 and 40. Words
    that fill many cells are classes too, as in the grades K, 1, 2 and 3.
    """
    are_words = others.astype(str).str.fullmatch(r"[^\W\d]\D*").all()
    if are_words and len(others) >= _COMMON:
        return True
    texts = pd.Series(numbers.unique()).astype(str)
    if not texts.str.fullmatch(r"\d{1,3}(?:\.0)?").all():
        return False
    values, labels = texts.astype(float), [str(label).strip() for label in others.unique()]
    ends = [int(match[1] or match[2]) for match in map(_OPEN_END.fullmatch, labels) if match]
    if any(values.min() < end < values.max() for end in ends):
        return False
    has_gaps = values.max() - values.min() >= values.nunique()
    if has_gaps and any(label[0] in "<>≤≥" for label in labels if label):
        return False
    return bool(ends) or any(map(_RANGE_OR_STAGE.fullmatch, labels))
