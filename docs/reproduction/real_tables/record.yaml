kind: real_tables
settings: {seed: 2028, runs: 688, runs_per_job: 16, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 18a50bece0443adf5cb7e912cc01d31a552dd83a0e905ef12d8db49c47c20e2e, summary.csv: 99bd512f87adea387f8b7c87fef1c649a9cbb19d1d2f054777d8eabc446a08c6}
