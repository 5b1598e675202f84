$schema: https://json-schema.org/draft/2020-12/schema
description: The first paper's simulation studies. config/README.md describes each key.
type: object
additionalProperties: false
required: [seed, replicates, batch_size, trees, test_rows, ordinal_scores, run, studies]
properties:
  seed: {type: integer, minimum: 0}
  replicates: {$ref: "#/$defs/replicates"}
  batch_size: {type: integer, minimum: 1, maximum: 200}
  trees: {type: integer, minimum: 10, maximum: 100000}
  test_rows: {type: integer, minimum: 1, maximum: 100000}
  ordinal_scores: {enum: [two, all]}
  run: {$ref: "#/$defs/list", items: {type: string}}
  studies:
    type: object
    propertyNames: {type: string, pattern: "^[a-z][a-z0-9_]*$", not: {const: work}}
    additionalProperties: {$ref: "#/$defs/study"}
  own_setups:
    type: object
    propertyNames: {type: string}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [file, name]
      properties: {file: {type: string}, name: {type: string}}
  own_methods:
    type: object
    propertyNames: {type: string}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [file, name, families]
      properties: {file: {type: string}, name: {type: string}, families: {$ref: "#/$defs/families"}}
$defs:
  families: {$ref: "#/$defs/list", items: {enum: [normal, binomial, ordinal, weibull, cox]}}
  list: {type: array, minItems: 1, uniqueItems: true}
  replicates: {type: integer, minimum: 2, maximum: 10000}
  study:
    type: object
    additionalProperties: false
    required: [setups, overlay, families, n, p, methods]
    properties:
      replicates: {$ref: "#/$defs/replicates"}
      published: {enum: [paper, blended]}
      overlay: {type: boolean}
      setups: {$ref: "#/$defs/list", items: {type: string}}
      families: {$ref: "#/$defs/families"}
      n: {$ref: "#/$defs/list", items: {type: integer, minimum: 100, maximum: 1000000}}
      p: {$ref: "#/$defs/list", items: {type: integer, minimum: 5, maximum: 1000}}
      methods: {$ref: "#/$defs/list", items: {type: string}}
    # Some methods are not defined for the other families.
    allOf:
      - if:
          required: [methods]
          properties: {methods: {contains: {enum: [gao_w, gao]}}}
        then:
          properties: {families: {items: {enum: [normal, binomial, cox]}}}
      - if:
          required: [methods]
          properties: {methods: {contains: {type: string, pattern: "_(two|all)_scores$"}}}
        then:
          properties: {families: {items: {enum: [ordinal]}}}
