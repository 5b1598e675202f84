"""Running the Snakemake workflow, from an installed package or a checkout."""

import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_STEP = re.compile(r"Job \d+: ([^(]+) \(")
_JOB_LOG = re.compile(r"\s+log: (\S+\.log)")
_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception)(?: in file .*)?:\s", re.MULTILINE)


def snakemake_command(*options: str) -> list[str]:
    snakefile = PACKAGE / "pipeline" / "Snakefile"
    if not snakefile.exists():
        snakefile = PACKAGE.parents[1] / "Snakefile"
    # -P: a user's numpy.py or random.py in the current folder must not shadow the library.
    return [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(snakefile), *options]


def reproduce(options: Sequence[str]) -> int:
    """`tauforest reproduce`. On one machine it uses all cores unless told otherwise."""
    chosen = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
    cores = [] if any(option.startswith(chosen) for option in options) else ["--cores=all"]
    return subprocess.call(snakemake_command(*cores, *options))


def run_quietly(folder: Path, config: Path, cores: int) -> None:
    """Runs the workflow in `folder`, showing only its steps. A failure is a ValueError."""
    command = snakemake_command(
        f"--directory={folder}", f"--cores={cores}", "--nocolor", "--configfile", str(config)
    )
    started, failed_logs = time.monotonic(), []
    (folder / "logs").mkdir()
    with (
        open(folder / "logs" / "snakemake.log", "w", encoding="utf-8") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as process,
    ):
        failing = False
        for line in process.stdout or ():
            log.write(line)
            failing |= line.startswith("Error in rule")
            if failing and (job_log := _JOB_LOG.match(line)):
                failed_logs.append(folder / job_log[1])
            elif step := _STEP.match(line):
                minutes, seconds = divmod(round(time.monotonic() - started), 60)
                print(f"[{minutes}:{seconds:02}] {step[1]}")
    if process.returncode:
        raise ValueError(_cause([*failed_logs, folder / "logs" / "snakemake.log"][0]))


def _cause(log: Path) -> str:
    """The message of the last exception in a log."""
    text = log.read_text(errors="replace") if log.exists() else ""
    _, *messages = _EXCEPTION.split(text)
    return messages[-1].strip() if messages else "A step was stopped, perhaps for lack of memory."
