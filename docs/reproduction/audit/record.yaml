kind: audit
settings: {seed: 1, runs: 60, runs_per_job: 5, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: 023c8c0e27a398fc0b95ed04e9be0d609e7cf5d15de38cf03b5b06a704f5300e, summary.csv: 99727a52ac37b747e7ad36e206313db812ec63c5ab72719046612e110fade0bd}
