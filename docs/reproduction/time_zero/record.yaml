kind: time_zero
settings: {seed: 2029, runs: 200, runs_per_job: 10, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 3e6d07d015ec0d29582aa482d17278764b2144779c4a60c993e016b751e0843e, summary.csv: 7e41ca232f60e038674a0d05a2d5cc462a3afe212fc3260ada71ee0f4a9b40aa}
