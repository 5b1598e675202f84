# Parallel cold compiles would race on numba's cache index, so this runs before jobs fan out.
rule compile:
    output:
        touch("results/.compiled"),
    log:
        "logs/compile.log",
    params:
        # Even a comment counts here, as it does in the name of the cache folder.
        sources=[file_digest(path) for path in sorted(PACKAGE.glob("core/*.py"))],
    threads: 1
    priority: 10
    resources:
        mem_mb=per_attempt(2000),
        runtime=per_attempt(15),
    conda:
        ENV
    script:
        "../scripts/compile.py"
