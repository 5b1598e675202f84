kind: real_tables
settings: {seed: 2028, runs: 688, runs_per_job: 16, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 8ea18493b45315c1dd94663fba9cdf296ebc3c2445fbcb8f8071572175cdd6d4, summary.csv: 46ea370058ba6021d4f1fc7cbdf0457eb4b919b0d5390376930c58b3354a4855}
