kind: imputation
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 100}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 459ee4edd0e4b9dd50cb4cb445f1c21919f2e1789197f1501857b87c49e4a8e9, summary.csv: 4344bf01500941d15254c0f9c598638b097ffdd8badc0b49f1d894b303851da0}
