"""The one set of limits on a study, whether it comes from arrays or from a table."""

MAX_ROWS = 20_000_000
MAX_COVARIATES = 10_000
MAX_LEVELS = 2_000  # of a factor
MAX_ARMS = 10
MAX_MODIFIERS = 10  # that are named in advance
MIN_ROWS_PER_ARM = 10  # where nuisances or the default method are fitted
MIN_CLUSTERS = 5
MIN_COUNT = 5  # of patients in anything that a report shows; a count from 1 to one less is *small*

#: With more rows or covariates, time is saved as docs/large-tables.md says.
LONG_TABLE, WIDE_TABLE = 5_000, 60
