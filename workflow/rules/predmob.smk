"""The predMOB paper: two simulation studies, GBSG2, and a verdict on each of its claims."""

from tauforest.dag.digest import file_digest

PREDMOB = config["predmob"]
PREDMOB_STUDIES = ["identification", "accuracy"]
GBSG2_TABLES = {
    name: f"results/predmob/gbsg2/{name}.csv"
    for name in ["importance", "balance", "effects", "dependence"]
}
PREDMOB_TABLES = {name: f"results/predmob/{name}.csv" for name in PREDMOB_STUDIES} | GBSG2_TABLES

SECTIONS.append("results/predmob/section.json")


rule predmob_simulate:
    output:
        **{name: f"results/predmob/runs/{name}-{{first}}-{{last}}.csv" for name in PREDMOB_STUDIES},
    log:
        "logs/predmob/simulate-{first}-{last}.log",
    wildcard_constraints:
        first=r"\d+",
        last=r"\d+",
    params:
        code=code("predmob_simulate.py"),
        seed=PREDMOB["seed"],
        trees=PREDMOB["trees"],
    threads: 1
    resources:
        mem_mb=per_attempt(1500),
        runtime=per_attempt(5 + PREDMOB["runs_per_job"] * PREDMOB["trees"] // 150),
    conda:
        ENV
    script:
        "../scripts/predmob_simulate.py"


rule predmob_collect:
    input:
        **{
            name: expand(f"results/predmob/runs/{name}-{{batch}}.csv", batch=batches(PREDMOB))
            for name in PREDMOB_STUDIES
        },
    output:
        **{name: PREDMOB_TABLES[name] for name in PREDMOB_STUDIES},
    log:
        "logs/predmob/collect.log",
    params:
        code=code("predmob_collect.py"),
    localrule: True
    threads: 1
    resources:
        mem_mb=per_attempt(500),
        runtime=per_attempt(5),
    conda:
        ENV
    script:
        "../scripts/predmob_collect.py"


rule predmob_gbsg2:
    input:
        data=ancient(GBSG2),
    output:
        **GBSG2_TABLES,
    log:
        "logs/predmob/gbsg2.log",
    params:
        code=code("predmob_gbsg2.py"),
        data=file_digest(GBSG2),
        seed=PREDMOB["seed"],
        forests=PREDMOB["gbsg2"],
    threads: 1
    resources:
        mem_mb=per_attempt(1500),
        runtime=per_attempt(5 + PREDMOB["gbsg2"]["runs"] * PREDMOB["gbsg2"]["trees"] // 2000),
    conda:
        ENV
    script:
        "../scripts/predmob_gbsg2.py"


rule predmob_report:
    input:
        **PREDMOB_TABLES,
    output:
        claims="results/predmob/claims.csv",
        section="results/predmob/section.json",
    log:
        "logs/predmob/report.log",
    params:
        code=code("predmob_report.py"),
    threads: 1
    resources:
        mem_mb=per_attempt(3000),
        runtime=per_attempt(15),
    conda:
        ENV
    script:
        "../scripts/predmob_report.py"
