kind: designs
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 7a48759c603b939e3127ee3e7e73007b90361f25b48c0e2a04de9257852760a6, summary.csv: 6c9ec2a47729fa40d2890676dcc8615fe7d6de699ef75774a1a9d853a74361cb}
