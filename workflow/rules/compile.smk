# Parallel cold compiles would race on numba's cache index, so this runs before jobs fan out.
rule compile:
    output:
        touch("results/.compiled"),
    log:
        "logs/compile.log",
    params:
        code=lambda wildcards: code_digest(PACKAGE / "core" / "__main__.py"),
    threads: 1
    priority: 10
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(15),
    conda:
        ENV
    script:
        "../scripts/compile.py"
