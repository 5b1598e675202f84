kind: time_zero
settings: {seed: 2029, runs: 200, runs_per_job: 10, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 80e8ec0384c4317a9425726bd221659ca0e3b66505f933e9df8666ea43c74164, summary.csv: c73f85e4c0e35a5427696507d10971c95b4405512faec40f7b50f8972f3188a5}
