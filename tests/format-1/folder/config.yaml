analyses:
  analysis:
    file: /srv/study/made-up.csv
    treatment: drug
    family: cox
    time: days
    event: died
    trees: 50
    compare:
    - naive
    horizon: 365.0
    title: A made-up cohort
