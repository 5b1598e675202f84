"""From a user's file to a checked cohort: reading, column types and column roles."""
