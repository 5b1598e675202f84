"""Support for the Snakemake workflow: config checks, digests, logs and publishing."""
