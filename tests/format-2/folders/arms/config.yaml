analyses:
  analysis:
    file: ''
    treatment: drug
    control: usual care
    family: normal
    outcome: score
    covariates:
    - age
    - bmi
    - sex
    trees: 50
    better: higher
