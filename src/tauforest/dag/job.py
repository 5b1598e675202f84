"""The start of every workflow script."""

import os
import sys


def log_to(path: str) -> None:
    """Send this process's output to a log file, including that of compiled libraries."""
    with open(path, "w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
