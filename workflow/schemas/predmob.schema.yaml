$schema: https://json-schema.org/draft/2020-12/schema
description: The studies of the predMOB paper.
type: object
additionalProperties: false
required: [seed, runs, runs_per_job, trees, gbsg2]
properties:
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  runs: {type: integer, minimum: 2, maximum: 10000, description: Data sets per scenario.}
  runs_per_job: {type: integer, minimum: 1, description: Does not change the results.}
  trees: {type: integer, minimum: 1, maximum: 100000}
  gbsg2:
    type: object
    additionalProperties: false
    required: [runs, trees]
    properties:
      runs: {type: integer, minimum: 1, maximum: 1000, description: Forests per adjustment.}
      trees: {type: integer, minimum: 30, maximum: 100000}
