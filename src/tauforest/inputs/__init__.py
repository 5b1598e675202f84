"""One checked study, and the guards on what goes into it."""
