"""The `tauforest` command."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from tauforest.dag.process import take_over_process
from tauforest.errors import InputError, NotEstimable
from tauforest.files import exit_when_terminated


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit status: 1 for a failure, 2 for a wrong command line."""
    if argv is None:
        take_over_process()
    argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        if argv[:1] == ["reproduce"]:  # its options are Snakemake's
            return import_module("tauforest.cli.pipeline").reproduce(argv[1:])
        options = vars(import_module("tauforest.cli.options").parser().parse_args(argv))
        with exit_when_terminated():
            import_module(f"tauforest.cli.{options.pop('command')}").run(**options)
    except (InputError, NotEstimable, OSError) as error:
        print(f"tauforest: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tauforest: interrupted.", file=sys.stderr)
        return 130
    return 0
