"""Refitting the default model's effect on the outcome's own scale. See docs/calibrated.md."""
