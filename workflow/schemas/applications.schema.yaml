description: >-
  The applications to run. Each takes the keys of an entry under `analyses`, to change its own
  settings; false switches it off. docs/applications.md describes them.
type: object
additionalProperties: false
properties:
  rotterdam:
    if: {type: object}
    then: {propertyNames: {type: string}}
    else: {enum: [false, null]}
  als_survival: &needs_file
    if: {type: object}
    then: {propertyNames: {type: string}, required: [file]}
    else: {enum: [false, null]}
  als_handwriting: *needs_file
