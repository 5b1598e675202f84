"""`tauforest predict`: a saved model's effects for the rows of a table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tauforest.analysis.effects import write_table
from tauforest.analysis.new_rows import BIASED, new_differences, new_effects, origin_of
from tauforest.errors import InputError, NotEstimable
from tauforest.forest import ModelForest
from tauforest.loading import load
from tauforest.pooled.forest import PooledForest
from tauforest.tables.labels import as_typed
from tauforest.tables.new_rows import read_new_rows
from tauforest.tables.read import read_table

OUR_HEADER = re.compile(rb'row,(effect,lower,upper,|"?effect\[).*beyond_training_range')


def run(
    model: Path,
    file: Path,
    out: Path,
    cores: int = -1,
    page: Path | None = None,
    id: str | None = None,
    missing: list[str] | None = None,
    as_is: list[str] | None = None,
    horizon: str | None = None,
    at_least: str | None = None,
    **reading: Any,
) -> None:
    """Write the effects for the rows of `file` to `out`. `reading` goes to `read_table`."""
    _check_target(out, file)
    forest = load(model).set_params(n_jobs=cores)
    table = read_table(
        file, getattr(forest, "modifiers_", []) or list(forest.feature_names_in_), **reading
    )
    one = forest.forests_[0] if isinstance(forest, PooledForest) else forest  # all read rows alike
    fitted = one.record_.study if isinstance(one, ModelForest) else one.encoding_
    trained = origin_of(one)
    codes, before = [*trained.missing, *(missing or [])], trained.settings.get("as_is", [])
    scales = None if isinstance(one, ModelForest) else one.scales_
    if named := one.record_.modifiers if isinstance(one, ModelForest) else []:
        fitted = replace(fitted, encoding=fitted.encoding.of_columns(named), x=fitted.x[:, named])
    X = read_new_rows(table, fitted, codes, id, as_is or [], before, scales)
    effects = new_effects(forest, X)
    if id:
        effects["id"] = as_typed(table.frame[id])
    try:
        effects = effects.join(new_differences(forest, X, _time(horizon), at_least))
        absolute = "The columns control, treated and difference are on the scale of "
        absolute += f"{effects['measure'].iloc[0]}."
        if getattr(one, "causes_", None):
            absolute += " A longer time to the event makes that smaller."
    except NotEstimable as error:
        if page:
            raise NotEstimable(
                f"--page needs absolute differences, and there are none: {error}."
            ) from None
        absolute = f"There are no absolute differences: {error}."
    if page and isinstance(forest, ModelForest | PooledForest):
        from tauforest.report.document import check_page  # matplotlib is slow to import
        from tauforest.report.patient_page import patient_document

        check_page(page)
        patient_document(forest, X, effects, _time(horizon), at_least).save_page(page)
        print(f"Wrote {page}. It holds these patients' values.")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(effects, out)

    print(
        *table.notes, f"Wrote {len(effects):,} effects of {trained.comparison} to {out}.", sep="\n"
    )
    print("An effect above 0 means a higher outcome, or a longer time, with treatment.")
    if len(getattr(forest, "contrasts_", [])) > 1:
        print("Each arm has its own columns, with its label in brackets, against the control.")
    if "treated_dose" in effects:
        print("Here control and treated are the doses in control_dose and treated_dose.")
    print(absolute)
    if trained.shows_bias:
        print(f"Warning: {BIASED}")
    if (effects["beyond_training_range"] != "").any():
        print("Some rows lie beyond the training rows' range, and are marked.")
    print("For the rows that the model was fitted to, use the out-of-bag effects in effects.csv.")


def _time(text: str | None) -> float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        raise InputError(f"--horizon must be a number, not {text!r}.") from None


def _check_target(out: Path, file: Path) -> None:
    """Only an earlier table of predictions may be replaced."""
    if out.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"The effects are written as CSV, so --out cannot end in {out.suffix}.")
    if out.exists() and out.stat().st_size:
        with open(out, "rb") as earlier:
            header = earlier.readline(100_000)
        if not OUR_HEADER.match(header) or out.samefile(file):
            raise InputError(
                f"{out} exists, and holds no earlier predictions. Choose another --out."
            )
