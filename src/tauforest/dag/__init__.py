"""Support for the Snakemake workflow: config checks, code digests and job logs."""
