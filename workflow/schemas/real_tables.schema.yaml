$schema: https://json-schema.org/draft/2020-12/schema
$ref: audit.schema.yaml
properties:
  trees: {minimum: 50, maximum: 10000}  # as `analyze` allows
