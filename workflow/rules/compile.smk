# Compile once, before jobs fan out. This is not a rule, because jobs must not depend on it. As an
# ordinary input it would refit every forest after any compilation. As an `ancient` one it would
# hide changed params: Snakemake does not examine the jobs that follow one which is due.
onstart:
    logger.info("Compiling the forests' code, unless it is cached")
    shell("{sys.executable} -m tauforest.core")
