from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")

# A config with `analyses` (your own tables) stands alone: no study or example is merged into it.
if "analyses" not in config:

    configfile: Path(workflow.basedir, "config", "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/compile.smk"


if "simulation" in config:

    include: "workflow/rules/simulation.smk"


if config.keys() & set(REPEATED):

    include: "workflow/rules/repeated.smk"


if "predmob" in config:

    include: "workflow/rules/predmob.smk"


if "applications" in config or "analyses" in config:

    include: "workflow/rules/applications.smk"


if SECTIONS:

    include: "workflow/rules/report.smk"
    include: "workflow/rules/publish.smk"
    include: "workflow/rules/verify.smk"


rule all:
    default_target: True
    input:
        TARGETS,
