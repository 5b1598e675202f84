"""What a command costs, with all the processes that it starts.

A process inherits its parent's peak memory. So the command is started by a small process of its
own: this file, run as a script.
"""

import json
import os
import resource
import subprocess
import sys
import time
from typing import Any, NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    elapsed_seconds: float
    peak_gb: float  # of the largest process


def usage_of(*command: Any, cwd: Any = None, **environment: Any) -> Usage:
    """Run the command with these further environment variables. It must succeed."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    arguments = [sys.executable, "-I", __file__, *map(str, command)]
    done = subprocess.run(arguments, cwd=cwd, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments[3:])} failed:\n{done.stderr[-3000:]}")
    return Usage(*json.loads(done.stdout))


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)  # bytes on macOS, else KiB
    print(json.dumps([used.ru_utime + used.ru_stime, time.perf_counter() - start, peak / 1e9]))
