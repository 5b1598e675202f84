"""`tauforest predict`: a saved model's effects for the rows of a table."""

from pathlib import Path
from typing import Any

from tauforest.analysis.effects import write_effects
from tauforest.analysis.new_rows import new_effects, origin_of
from tauforest.errors import InputError
from tauforest.loading import load
from tauforest.tables.read import read_table

OUR_HEADER = b"row,effect,lower,upper,"


def run(
    model: Path,
    file: Path,
    out: Path,
    cores: int = -1,
    id: str | None = None,
    missing: list[str] | None = None,
    as_is: list[str] | None = None,
    **reading: Any,
) -> None:
    """Write the effects for the rows of `file` to `out`. `reading` goes to `read_table`."""
    _check_target(out, file)
    forest = load(model).set_params(n_jobs=cores)
    table = read_table(file, list(forest.feature_names_in_), **reading)
    effects = new_effects(forest, table, missing or [], id, as_is or [])
    out.parent.mkdir(parents=True, exist_ok=True)
    write_effects(effects, out)

    comparison = origin_of(forest).comparison
    print(*table.notes, f"Wrote {len(effects):,} effects of {comparison} to {out}.", sep="\n")
    print("An effect above 0 means a higher outcome, or a longer time, with treatment.")
    if (effects["beyond_training_range"] != "").any():
        print("Some rows lie beyond the training rows' range, and are marked.")
    print("For the rows that the model was fitted to, use the out-of-bag effects in effects.csv.")


def _check_target(out: Path, file: Path) -> None:
    """Only an earlier table of predictions may be replaced."""
    if out.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"The effects are written as CSV, so --out cannot end in {out.suffix}.")
    if out.exists() and out.stat().st_size:
        with open(out, "rb") as earlier:
            header = earlier.readline(1000)
        ours = header.startswith(OUR_HEADER) and b"beyond_training_range" in header
        if not ours or out.samefile(file):
            raise InputError(
                f"{out} exists, and holds no earlier predictions. Choose another --out."
            )
