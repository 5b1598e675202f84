"""Studies that repeat one run many times: the audits of the default method."""

SECTIONS.extend(f"results/{name}/section.json" for name in REPEATED if name in config)


rule repeated_runs:
    output:
        runs="results/{study}/work/{first}-{last}.csv",
    log:
        "logs/{study}/runs-{first}-{last}.log",
    wildcard_constraints:
        study="|".join(REPEATED),
        first=r"\d+",
        last=r"\d+",
    params:
        code=code("repeated_runs.py"),
        seed=lambda wildcards: config[wildcards.study]["seed"],
        trees=lambda wildcards: config[wildcards.study]["trees"],
    threads: 1
    resources:
        mem_mb=per_attempt(1500),
        runtime=lambda wildcards, attempt: attempt
        * (5 + 4 * config[wildcards.study]["runs_per_job"]),
    conda:
        ENV
    script:
        "../scripts/repeated_runs.py"


rule repeated_report:
    input:
        runs=lambda wildcards: [
            f"results/{wildcards.study}/work/{batch}.csv"
            for batch in batches(config[wildcards.study])
        ],
    output:
        runs="results/{study}/runs.csv",
        summary="results/{study}/summary.csv",
        section="results/{study}/section.json",
    log:
        "logs/{study}/report.log",
    wildcard_constraints:
        study="|".join(REPEATED),
    params:
        code=code("repeated_report.py"),
    localrule: True
    threads: 1
    resources:
        mem_mb=per_attempt(700),
        runtime=per_attempt(5),
    conda:
        ENV
    script:
        "../scripts/repeated_report.py"
