"""Figures, tables and pages of the papers' studies."""
