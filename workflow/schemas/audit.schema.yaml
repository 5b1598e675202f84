$schema: https://json-schema.org/draft/2020-12/schema
description: A study that repeats one run many times.
type: object
additionalProperties: false
required: [seed, runs, runs_per_job, trees]
properties:
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  runs: {type: integer, minimum: 1, maximum: 10000, description: "Data sets per cohort; for the other studies, in all."}
  runs_per_job: {type: integer, minimum: 1, description: Does not change the results.}
  trees: {type: integer, minimum: 1, maximum: 100000}
