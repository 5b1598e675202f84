"""The errors and warnings that users meet.

`InputError` and `NotEstimable` are the only errors that are ever turned into a message or into a
note in a report. Any other exception is a bug, and is left to fail loudly.
"""


class InputError(ValueError):
    """The data, a file or a setting cannot be used. The message names the cause."""


class NotEstimable(ValueError):
    """The input is valid, but it cannot answer this question. The message says why."""


class DataWarning(UserWarning):
    """Something in the data changes what an estimate means."""


class FitWarning(UserWarning):
    """Some estimates are penalised or missing."""
