analyses:
  analysis:
    file: ''
    dose: mg
    family: normal
    outcome: score
    covariates:
    - age
    - bmi
    - sex
    trees: 50
