kind: real_tables
settings: {seed: 2028, runs: 688, runs_per_job: 16, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 5cf5c80c75a7844dff58b0c689318e0fb78338a8cf548f7fb6fef638a4c328d7, summary.csv: e20025c487767c7e2dfd7ee1c4f044429b22b7d1b4a1c2bbb2dc76a048468976}
