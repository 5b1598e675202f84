description: >-
  Analyses of your own tables, by name. An entry's keys are checked by `tauforest.tables.settings`,
  as the options of `tauforest analyze` are. docs/own-data.md explains them.
type: object
propertyNames: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"}
additionalProperties: {type: object, propertyNames: {type: string}}
