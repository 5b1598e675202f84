kind: audit
settings: {seed: 1, runs: 60, runs_per_job: 5, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 37a6c16cf291e0857c6a81ee1400e63eee5b8bb17863b587db8a117a89c3423d, summary.csv: 958a1d1744813c227ec936a64cafe1df01a3f89ff3c5a037392c97d58d7ca62b}
