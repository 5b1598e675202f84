analyses:
  analysis:
    file: ''
    treatment: drug
    family: cox
    time: days
    event: died
    covariates:
    - age
    - bmi
    - sex
    trees: 50
    compare:
    - robinson
    more_horizons:
    - 200.0
    better: higher
