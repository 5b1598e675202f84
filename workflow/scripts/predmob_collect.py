from tauforest.dag.job import log_to
from tauforest.files import atomic

log_to(snakemake.log[0])
for study, target in snakemake.output.items():
    with atomic(target) as path, open(path, "w") as whole:
        for number, batch in enumerate(snakemake.input[study]):
            with open(batch) as part:
                whole.writelines(part.readlines()[number > 0 :])  # the header once
