kind: designs
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 7815cbf20f457c279d97965e347c38d3c17587c0e2fc3484ccf12e1007609fc9, summary.csv: ff18bdf17b4f62a5aa496433ad1f83678a15ffe2a3710948b0e972fb34314967}
