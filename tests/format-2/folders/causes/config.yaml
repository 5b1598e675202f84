analyses:
  analysis:
    file: ''
    treatment: drug
    family: cox
    time: days
    event: status
    event_value: relapse
    competing:
    - death
    covariates:
    - age
    - bmi
    - sex
    trees: 50
    better: higher
