description: Analyses of your own tables, by name. docs/own-data.md explains each key.
type: object
propertyNames: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"}
additionalProperties:
  $ref: "#/$defs/settings"
  required: [file, treatment, family]

$defs:
  text: &text {type: string}
  texts: &texts {type: array, items: *text}
  label: &label {type: [string, number, boolean]}
  labels: &labels {type: array, items: *label}
  settings:
    type: object
    additionalProperties: false
    properties:
      file: *text
      treatment: *text
      family: *text
      outcome: *text
      time: *text
      event: *text
      lower: *text
      upper: *text
      entry: *text
      cutoff: *text
      exposure: *text
      weights: *text
      cluster: *text
      id: *text
      treated: *label
      event_value: {anyOf: [*label, *labels]}
      levels: *labels
      covariates: *texts
      exclude: *texts
      factors: *texts
      adjust_for_cluster: {type: boolean}
      where: *texts
      censor_at: {type: number}
      max_missing: {type: number}
      missing: *labels
      sheet: *text
      encoding: *text
      decimal: {enum: [".", ","]}
      link: *text
      propensity: {type: number}
      trees: {type: integer}
      seed: {type: integer}
      compare:
        type: array
        uniqueItems: true
        items: {enum: [naive, robinson_w, robinson, robinson_tau_only, gao_w, gao]}
      title: *text
      source: *text
      arm_names: *texts
      event_name: *text
      horizon: {type: number}
      time_unit: *text
      subgroups: *texts
      baseline: *text
