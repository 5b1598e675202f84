"""The steps of an analysis, and `analyze`, which runs them in one process.

Each step reads the files of earlier steps from a folder, and writes its own there. The workflow's
rules call the same functions. They have modules apart, so that editing one reruns no earlier one.
"""
