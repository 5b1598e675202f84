# EconML's causal forest and a new setup, beside the paper's. Needs `pip install econml`.
#   snakemake --cores 2 --configfile examples/econml.yaml

predmob: false
applications: false

simulation:
  own_setups:
    Threshold: {file: examples/econml_forest.py, name: THRESHOLD}
  own_methods:
    EconML: {file: examples/econml_forest.py, name: causal_forest, families: [normal]}
  replicates: 5
  batch_size: 5
  run: [econml]
  studies:
    econml:
      setups: [C, Threshold]
      overlay: true
      families: [normal]
      n: [800]
      p: [10]
      methods: [naive, robinson, calibrated, EconML]
