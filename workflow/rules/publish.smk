# Not part of `all`: it replaces the results that the docs show.
rule publish:
    input:
        TARGETS,
    log:
        "logs/publish.log",
    params:
        studies=list(PLAN.studies) if "simulation" in config else [],
        applications=list(ANALYSES) if "applications" in config else [],
        sections=[name for name in ["predmob", *REPEATED] if name in config],
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
        runtime=5,
    conda:
        ENV
    script:
        "../scripts/publish.py"
