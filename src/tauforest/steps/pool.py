"""The steps that join the imputations' files into those of one analysis."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tauforest.analysis import json_files, paths
from tauforest.analysis.analysed import with_verdicts
from tauforest.analysis.effects import pool_effects, write_table
from tauforest.analysis.forests import left_to_the_report, load_forest
from tauforest.analysis.imputations import pool_findings, pool_markers, shared_origin
from tauforest.analysis.nuisances import Nuisances
from tauforest.analysis.results import Results
from tauforest.files import write_text
from tauforest.pooled.forest import PooledForest
from tauforest.storage.archive import write_record
from tauforest.storage.records import PooledRecord
from tauforest.tables.cohort import Cohort
from tauforest.tables.settings import Settings


@left_to_the_report()
def write_pooled(folder: Path, settings: Settings, n_threads: int) -> None:
    """From each imputation's, the findings, markers, nuisances, effects.csv and the model."""
    cohort = Cohort.load(folder / paths.COHORT)
    folders = paths.imputations(folder, cohort.about.n_imputations)
    each = [Results.load(part, settings.model_copy(update={"compare": []})) for part in folders]
    forest = PooledForest([load_forest(part / paths.MODEL) for part in folders])
    forest.set_params(n_jobs=n_threads)

    effects = pool_effects([_read_effects(part / paths.EFFECTS) for part in folders])
    effects = effects.assign(**cohort.rows.filter(["id"]))
    write_table(effects, folder / paths.EFFECTS)
    all_overlap = not (effects["overlap"] == "no").any()
    findings = pool_findings(each, forest, cohort, all_overlap)
    json_files.save(findings, folder / paths.FINDINGS)
    json_files.save(pool_markers([part.markers for part in each]), folder / paths.MARKERS)
    nuisances = [vars(part.nuisances) for part in each]
    means = {name: np.mean([part[name] for part in nuisances], axis=0) for name in nuisances[0]}
    Nuisances(**means).save(folder / paths.NUISANCES)

    origin = with_verdicts(
        replace(shared_origin(forest), has_rule=False), settings, cohort, findings
    )
    records = [replace(part.record_, origin=origin) for part in forest.forests_]
    write_record(PooledRecord(records), folder / paths.MODEL)


def write_pooled_compared(folder: Path, settings: Settings, n_threads: int) -> None:
    """From each imputation's, steps/compared.csv: the patients' mean effects by each method."""
    folders = paths.imputations(folder, Cohort.load(folder / paths.COHORT).about.n_imputations)
    effects = pool_effects([_read_effects(part / paths.COMPARED) for part in folders])
    write_text(folder / paths.COMPARED, effects.to_csv(index_label="row"))


def _read_effects(path: Path) -> pd.DataFrame:
    words = {"id": str, "reason": str}  # even if they look like numbers, or are empty
    return pd.read_csv(path, index_col="row", dtype=words)
