# One path for every table, the papers' and a user's: prepare, forest, findings, report.
include: "applications_common.smk"


wildcard_constraints:
    analysis="[A-Za-z0-9_-]+",


REPORTS = expand(f"{ANALYSIS}/{paths.REPORT}", analysis=ANALYSES)
TARGETS.extend(REPORTS)


rule analyses:
    input:
        REPORTS,


rule analysis_prepare:
    output:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
    log:
        "logs/analyses/{analysis}/prepare.log",
    wildcard_constraints:
        analysis=PLAIN,
    params:
        code=code("analysis_prepare.py"),
        settings=settings(Step.PREPARE),
        table=table_digest,
    message:
        "Preparing the table ({wildcards.analysis})"
    threads: threads_to_prepare
    resources:
        mem_mb=by_file(1500, 200),
        runtime=by_file(5, 0.5),
    conda:
        ENV
    script:
        "../scripts/analysis_prepare.py"


rule analysis_forest:
    input:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
    output:
        forest=f"{ANALYSIS}/{paths.FOREST}",
        nuisances=f"{ANALYSIS}/{paths.NUISANCES}",
    log:
        "logs/analyses/{analysis}/forest.log",
    wildcard_constraints:
        analysis=FITTED,
    params:
        code=code("analysis_forest.py"),
        settings=settings(Step.FOREST),
    message:
        "Modelling treatment and outcome, and growing the forest ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_cohort(2000, 100, 12000),
        runtime=by_cohort(25, 10, 300),
    conda:
        ENV
    script:
        "../scripts/analysis_forest.py"


rule analysis_findings:
    input:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
        forest=rules.analysis_forest.output.forest,
    output:
        findings=f"{ANALYSIS}/{paths.FINDINGS}",
        effects=f"{ANALYSIS}/{paths.EFFECTS}",
        model=f"{ANALYSIS}/{paths.MODEL}",
    log:
        "logs/analyses/{analysis}/findings.log",
    wildcard_constraints:
        analysis=FITTED,
    params:
        code=code("analysis_findings.py"),
        settings=settings(Step.FINDINGS),
        files=other_digests,
    message:
        "Estimating effects and checking the model ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_cohort(2000, 100, 12000),
        runtime=by_cohort(15, 5, 300),
    conda:
        ENV
    script:
        "../scripts/analysis_findings.py"


rule analysis_compare:
    input:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
    output:
        effects=f"{ANALYSIS}/{paths.COMPARED}",
    log:
        "logs/analyses/{analysis}/compare.log",
    wildcard_constraints:
        analysis=FITTED,
    params:
        code=code("analysis_compare.py"),
        settings=settings(Step.COMPARE),
    message:
        "Growing the paper's forests ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_cohort(2000, 100, 12000),
        runtime=by_cohort(15, 15, 300),
    conda:
        ENV
    script:
        "../scripts/analysis_compare.py"


rule analysis_markers:
    input:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
        nuisances=rules.analysis_forest.output.nuisances,
    output:
        markers=f"{ANALYSIS}/{paths.MARKERS}",
    log:
        "logs/analyses/{analysis}/markers.log",
    wildcard_constraints:
        analysis=FITTED,
    params:
        code=code("analysis_markers.py"),
        settings=settings(Step.FOREST),
    message:
        "Looking for markers with predMOB ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_cohort(1500, 100, 4000),
        runtime=by_cohort(10, 5, 60),
    conda:
        ENV
    script:
        "../scripts/analysis_markers.py"


# figures/ and tables/ are no outputs, because Snakemake would delete a user's files in them.
rule analysis_report:
    input:
        cohort=f"{ANALYSIS}/{paths.COHORT}",
        nuisances=f"{ANALYSIS}/{paths.NUISANCES}",
        effects=f"{ANALYSIS}/{paths.EFFECTS}",
        findings=f"{ANALYSIS}/{paths.FINDINGS}",
        markers=f"{ANALYSIS}/{paths.MARKERS}",
        compared=compared_if_asked,
    output:
        html=f"{ANALYSIS}/{paths.REPORT}",
        summary=f"{ANALYSIS}/{paths.SUMMARY}",
        estimates=f"{ANALYSIS}/{paths.ESTIMATES}",
    log:
        "logs/analyses/{analysis}/report.log",
    params:
        code=code("analysis_report.py"),
        settings=settings(Step.REPORT),
    message:
        "Drawing figures and writing the report ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_cohort(1500, 50, 2000),
        runtime=by_cohort(10, 0.5, 10),
    conda:
        ENV
    script:
        "../scripts/analysis_report.py"


include: "imputations.smk"


if "applications" in config:
    SECTIONS.append("results/analyses/section.json")

    rule applications_section:
        input:
            reports=REPORTS,
        output:
            section="results/analyses/section.json",
        log:
            "logs/analyses/section.log",
        params:
            code=code("applications_section.py"),
            skipped=[name for name in APPLICATIONS if name not in ANALYSES],
        localrule: True
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
        conda:
            ENV
        script:
            "../scripts/applications_section.py"
