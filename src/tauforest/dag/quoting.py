"""Paths in the commands that Snakemake hands to a shell."""

import os
import shlex
import subprocess


def quoted(path: str, system: str = os.name) -> str:
    """`path` as one word. Windows' cmd.exe takes double quotes, and a backslash as it is."""
    return subprocess.list2cmdline([path]) if system == "nt" else shlex.quote(path)
