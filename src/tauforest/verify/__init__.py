"""A reviewer's check of the published results. docs/verify.md says what it can show."""
