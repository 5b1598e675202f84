analyses:
  analysis:
    file: ''
    treatment: drug
    family: binomial
    outcome: cured
    covariates:
    - age
    - bmi
    - sex
    cluster: ward
    trees: 50
    better: higher
