"""Running the Snakemake workflow, from an installed package or a checkout."""

import re
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from tauforest.errors import InputError

PACKAGE = Path(__file__).parents[1]
_STEP = re.compile(r"(?:Job \d+: |(?=Compiling ))([^(]+)")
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
    log = folder / "logs" / "snakemake.log"
    log.parent.mkdir()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        try:
            failed_logs = _follow(process.stdout or (), log)
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()  # its jobs must end before their folder is removed
            raise
    if process.returncode:
        raise InputError(_cause(folder / failed_logs[0] if failed_logs else log))


def _follow(output: Iterable[str], log: Path) -> list[str]:
    """Logs Snakemake's output, prints each step, and returns the logs of failed jobs."""
    started, failing, failed_logs = time.monotonic(), False, []
    with open(log, "w", encoding="utf-8") as file:
        for line in output:
            file.write(line)
            failing |= line.startswith("Error in rule")
            if failing and (job_log := _JOB_LOG.match(line)):
                failed_logs.append(job_log[1])
            elif step := _STEP.match(line):
                minutes, seconds = divmod(round(time.monotonic() - started), 60)
                print(f"[{minutes}:{seconds:02}] {step[1].strip()}")
    return failed_logs


def _cause(log: Path) -> str:
    """The message of the last exception in a log."""
    text = log.read_text(errors="replace") if log.exists() else ""
    _, *messages = _EXCEPTION.split(text)
    return messages[-1].strip() if messages else "A step was stopped, perhaps for lack of memory."
