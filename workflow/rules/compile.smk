from snakemake.settings.types import DeploymentMethod

from tauforest.core.compiling import all_entries, lacking
from tauforest.steps.compiling import not_yet_compiled


# Compile once, before jobs fan out. This is not a rule, because jobs must not depend on it. As an
# ordinary input it would refit every forest after any compilation. As an `ancient` one it would
# hide changed params: Snakemake does not examine the jobs that follow one which is due.
onstart:
    if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
        # The jobs' numba has a cache of its own. Like a job, this finds tauforest on our path.
        logger.info("Compiling the forests' code in the conda environment, unless that is done")
        program = f"import sys; sys.path += {sys.path}; import tauforest.core.__main__ as m; m.main()"
        for env in workflow.dag.conda_envs.values():
            shell("python -P -c {program:q}", conda_env=env.address)
        return
    if set(config) == {"analyses"}:
        entries = not_yet_compiled(*ANALYSES.values())
    else:
        entries = lacking(all_entries().values())
    if names := [entry.name for entry in entries]:
        logger.info("Compiling the forests' code, which later runs reuse")
        shell("{sys.executable} -P -m tauforest.core --only {names}")
