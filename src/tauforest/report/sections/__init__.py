"""The sections of a report. Each is a function that yields `report.blocks`.

`report.analysis` and `report.validation` list theirs.
"""
