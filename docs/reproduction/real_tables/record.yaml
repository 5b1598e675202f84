kind: real_tables
settings: {seed: 2028, runs: 688, runs_per_job: 16, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 62cda47a2c2a21166e2cd3502551a382c5d5acd1a9a2b7073321cb1f6e6e5f74, summary.csv: 97c15f9890e63b3eb1b5ea1066ec81189b569484598506923251fd1b07326809}
