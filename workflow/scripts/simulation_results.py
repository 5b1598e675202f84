from tauforest.dag.job import log_to
from tauforest.files import write_text
from tauforest.studies.agreement import agreement, all_means, directions
from tauforest.studies.analysis import FIT, read_tables
from tauforest.studies.ratios import COLUMNS

log_to(snakemake.log[0])
fits = read_tables(snakemake.input.fits).drop_duplicates(FIT)
ratios = read_tables([snakemake.input.ratios])
means, calibrated = (
    {
        study: read_tables([path])
        for study, path in zip(snakemake.params.studies, paths, strict=True)
    }
    for paths in (snakemake.input.means, snakemake.input.calibrated)
)
tables = {
    "mse": fits[[*FIT, "mse"]],
    "ratios": ratios[COLUMNS],
    "means": all_means(fits),
    "agreement": agreement(means, calibrated),
    "directions": directions(ratios),
}
for name, table in tables.items():
    write_text(snakemake.output[name], table.to_csv(index=False))
