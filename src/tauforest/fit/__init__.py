"""Fitting a forest, and putting estimands to the fit."""
