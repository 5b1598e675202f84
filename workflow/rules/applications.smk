# One path for every table, the papers' and a user's: prepare, nuisances, forests, report.
include: "applications_common.smk"


wildcard_constraints:
    analysis="[A-Za-z0-9_-]+",


REPORTS = expand(f"{ANALYSIS}/report.html", analysis=ANALYSES)
TARGETS.extend(REPORTS)


rule analyses:
    input:
        REPORTS,


rule analysis_prepare:
    output:
        cohort=f"{ANALYSIS}/steps/cohort.parquet",
    log:
        "logs/analyses/{analysis}/prepare.log",
    params:
        code=code("analysis_prepare.py"),
        settings=settings(without=REPORT_KEYS | FOREST_KEYS),
        table=table_digest,
    message:
        "Preparing the table ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_table_size(1500, 60),
        runtime=by_table_size(5, 0.1),
    conda:
        ENV
    script:
        "../scripts/analysis_prepare.py"


rule analysis_nuisances:
    input:
        cohort=rules.analysis_prepare.output.cohort,
    output:
        nuisances=f"{ANALYSIS}/steps/nuisances.npz",
    log:
        "logs/analyses/{analysis}/nuisances.log",
    params:
        code=code("analysis_nuisances.py"),
        settings=settings(without=REPORT_KEYS | FOREST_KEYS),
    message:
        "Modelling treatment and outcome ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_table_size(1500, 100),
        runtime=by_table_size(10, 1),
    conda:
        ENV
    script:
        "../scripts/analysis_nuisances.py"


rule analysis_forest:
    input:
        cohort=rules.analysis_prepare.output.cohort,
        nuisances=rules.analysis_nuisances.output.nuisances,
    output:
        model=f"{ANALYSIS}/model.tauforest",
        effects=f"{ANALYSIS}/effects.csv",
        summary=f"{ANALYSIS}/summary.json",
    log:
        "logs/analyses/{analysis}/forest.log",
    params:
        code=code("analysis_forest.py"),
        settings=settings(),
    message:
        "Growing the forest and estimating effects ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_table_size(2000, 200),
        runtime=by_table_size(15, 2),
    conda:
        ENV
    script:
        "../scripts/analysis_forest.py"


rule analysis_compare:
    input:
        cohort=rules.analysis_prepare.output.cohort,
        nuisances=rules.analysis_nuisances.output.nuisances,
    output:
        effects=f"{ANALYSIS}/steps/compared.csv",
    log:
        "logs/analyses/{analysis}/compare.log",
    params:
        code=code("analysis_compare.py"),
        settings=settings(without=REPORT_KEYS),
    message:
        "Growing the paper's forests ({wildcards.analysis})"
    threads: 8
    resources:
        mem_mb=by_table_size(2000, 200),
        runtime=by_table_size(15, 4),
    conda:
        ENV
    script:
        "../scripts/analysis_compare.py"


rule analysis_markers:
    input:
        cohort=rules.analysis_prepare.output.cohort,
        nuisances=rules.analysis_nuisances.output.nuisances,
    output:
        markers=f"{ANALYSIS}/steps/markers.json",
    log:
        "logs/analyses/{analysis}/markers.log",
    params:
        code=code("analysis_markers.py"),
        settings=settings(without=REPORT_KEYS | FOREST_KEYS),
    message:
        "Looking for markers with predMOB ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_table_size(1500, 100),
        runtime=by_table_size(10, 1),
    conda:
        ENV
    script:
        "../scripts/analysis_markers.py"


rule analysis_report:
    input:
        cohort=rules.analysis_prepare.output.cohort,
        nuisances=rules.analysis_nuisances.output.nuisances,
        effects=rules.analysis_forest.output.effects,
        summary=rules.analysis_forest.output.summary,
        markers=rules.analysis_markers.output.markers,
        compared=compared_if_asked,
    output:
        html=f"{ANALYSIS}/report.html",
        figures=directory(f"{ANALYSIS}/figures"),
    log:
        "logs/analyses/{analysis}/report.log",
    params:
        code=code("analysis_report.py"),
    message:
        "Drawing figures and writing the report ({wildcards.analysis})"
    threads: 1
    resources:
        mem_mb=by_table_size(1500, 40),
        runtime=by_table_size(10, 0.1),
    conda:
        ENV
    script:
        "../scripts/analysis_report.py"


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
