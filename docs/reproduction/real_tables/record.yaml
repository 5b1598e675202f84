kind: real_tables
settings: {seed: 2028, runs: 688, runs_per_job: 16, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 6bf96c25d3cf41f09aca132040d872663ac70536a66ad66f9fcbd94382ee1339, summary.csv: 8706c00cbe322d75966f0928adeb54d2dbd27287e5cef036e9d10d478d0e2955}
