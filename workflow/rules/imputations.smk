# An analysis of stacked imputations. Each imputation has a folder of its own within the analysis's,
# where the rules of applications.smk fit it as they do any cohort.
IMPUTATION = f"{ANALYSIS}/{paths.IMPUTATIONS}/{{number}}"


checkpoint imputations_split:
    output:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
        cohorts=directory(f"{ANALYSIS}/{paths.SPLIT}"),
    log:
        "logs/analyses/{analysis}/prepare.log",
    wildcard_constraints:
        analysis=POOLED,
    params:
        code=code("analysis_prepare.py"),
        settings=settings(Step.PREPARE),
        table=table_digest,
    message:
        "Preparing each imputation ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_file(1500, 200),
        runtime=by_file(5, 0.5),
    conda:
        ENV
    script:
        "../scripts/analysis_prepare.py"


rule imputation_cohort:
    input:
        lambda wildcards: f"{split_cohorts(wildcards)}/{wildcards.number}.parquet",
    output:
        f"{IMPUTATION}/{paths.COHORT}",
    log:
        "logs/analyses/{analysis}/copy-{number}.log",
    wildcard_constraints:
        analysis=POOLED,
        number=r"\d+",
    localrule: True
    threads: 1
    resources:
        mem_mb=100,
        runtime=5,
    conda:
        ENV
    shell:
        "cp {input:q} {output:q} 2> {log:q}"


rule imputations_pool:
    input:
        of_each_imputation(paths.FINDINGS),
        of_each_imputation(paths.EFFECTS),
        of_each_imputation(paths.MODEL),
        of_each_imputation(paths.MARKERS),
        of_each_imputation(paths.NUISANCES),
        of_each_imputation(paths.COHORT),
        cohort=f"{ANALYSIS}/{paths.COHORT}",
    output:
        findings=f"{ANALYSIS}/{paths.FINDINGS}",
        effects=f"{ANALYSIS}/{paths.EFFECTS}",
        model=f"{ANALYSIS}/{paths.MODEL}",
        markers=f"{ANALYSIS}/{paths.MARKERS}",
        nuisances=f"{ANALYSIS}/{paths.NUISANCES}",
    log:
        "logs/analyses/{analysis}/pool.log",
    wildcard_constraints:
        analysis=POOLED,
    params:
        code=code("imputations_pool.py"),
        settings=settings(Step.FINDINGS),
    message:
        "Pooling the imputations ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_cohort(2000, 100, 12000),
        runtime=by_cohort(15, 5, 300),
    conda:
        ENV
    script:
        "../scripts/imputations_pool.py"


rule imputations_compare:
    input:
        of_each_imputation(paths.COMPARED),
        cohort=f"{ANALYSIS}/{paths.COHORT}",
    output:
        effects=f"{ANALYSIS}/{paths.COMPARED}",
    log:
        "logs/analyses/{analysis}/compare.log",
    wildcard_constraints:
        analysis=POOLED,
    params:
        code=code("imputations_compare.py"),
        settings=settings(Step.COMPARE),
    localrule: True
    threads: 1
    resources:
        mem_mb=by_cohort(1500, 50, 2000),
        runtime=5,
    conda:
        ENV
    script:
        "../scripts/imputations_compare.py"
