"""Estimates with standard errors, and tests."""
