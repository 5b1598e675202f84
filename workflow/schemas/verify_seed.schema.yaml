$schema: https://json-schema.org/draft/2020-12/schema
description: Repeats the sample of an earlier `snakemake verify`.
type: integer
minimum: 1
