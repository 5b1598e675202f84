analyses:
  analysis:
    file: ''
    treatment: drug
    family: ordinal
    outcome: grade
    levels:
    - low
    - medium
    - high
    covariates:
    - age
    - bmi
    - sex
    id: .id
    imputation: .imp
    trees: 50
    better: higher
