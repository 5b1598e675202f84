# Not part of `all`: it replaces the results that the docs show.
rule publish:
    input:
        TARGETS,
    log:
        "logs/publish.log",
    params:
        config=config,
        applications=list(ANALYSES) if "applications" in config else [],
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    conda:
        ENV
    script:
        "../scripts/publish.py"
