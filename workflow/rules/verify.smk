import atexit


# A reviewer's check of docs/reproduction/. It takes its settings from the records there.
rule verify:
    input:
        trial=GBSG2,
    log:
        fits="logs/verify/fits.log",
        findings="logs/verify/findings.log",
    params:
        seed=config.get("verify_seed"),
    message:
        "Checking the published results, which takes a few minutes"
    localrule: True
    retries: 0
    threads: 4
    resources:
        mem_mb=3000,
        runtime=15,
    conda:
        ENV
    script:
        "../scripts/verify.py"


# The verdict is printed as Snakemake exits, so that it is the last line.
onsuccess:
    if rules.verify.rule in {job.rule for job in workflow.dag.jobs}:
        atexit.register(print, Path(rules.verify.log.findings).read_text(encoding="utf-8"))


onerror:
    findings = Path(rules.verify.log.findings)
    if rules.verify.rule in {job.rule for job in workflow.dag.jobs}:
        text = findings.read_text(encoding="utf-8") if findings.exists() else ""
        atexit.register(print, text.rpartition("\n")[2] or "FAILED: the check did not finish.")
