TARGETS.append("results/report.html")


rule report:
    input:
        sections=SECTIONS,
    output:
        html="results/report.html",
    log:
        "logs/report.log",
    params:
        code=code("report.py"),
        config=config,
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    conda:
        ENV
    script:
        "../scripts/report.py"
