kind: decisions
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: f447328fa6437bd7c7efa909033c7d2ab6d01bcb6e2a3343a4df7352ccc5bb34, summary.csv: 6f675b104cab1c71f91438653ee71b5816a6f759b5a6a15cbbacd310b744cf7c}
