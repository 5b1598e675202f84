kind: audit
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 641d3766173786594705f299c5d8601f02c338cd436993450d0d1a1c544ff997, summary.csv: 67f414be82e5e0bea6a8342997fcbf5aff0380518f68decbb46837c3b520183b}
