from pathlib import Path

import pandas as pd

from tauforest.dag.job import log_to
from tauforest.files import atomic
from tauforest.report.papers.predmob_section import figures, gather, section
from tauforest.report.style import save_figure
from tauforest.studies.markers.claims import CLAIMS
from tauforest.studies.markers.verdicts import judge

log_to(snakemake.log[0])
tables = {name: pd.read_csv(p, dtype={"scenario": str}) for name, p in snakemake.input.items()}
claims = judge(CLAIMS, gather(tables))
with atomic(snakemake.output.claims) as path:
    claims.to_csv(path, index=False)
# This is no output of the rule, because Snakemake would delete a user's files in it.
folder = Path(snakemake.output.section).with_name("figures")
folder.mkdir(exist_ok=True)
for name, figure in figures(tables):
    save_figure(figure, folder / f"{name}.pdf", folder / f"{name}.png")
section(tables, claims, folder).save(snakemake.output.section)
