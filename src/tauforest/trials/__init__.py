"""Emulating trials from patients' histories, where treatment starts during follow-up."""
