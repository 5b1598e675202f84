"""predMOB: a forest that screens for predictive biomarkers, with adjustment for confounding."""
