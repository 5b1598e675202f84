"""The studies of Krzykalla, Benner and Kopp-Schneider: predMOB in observational data."""
