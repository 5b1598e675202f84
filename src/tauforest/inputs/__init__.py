"""One checked sample, and the guards on what goes into it."""
