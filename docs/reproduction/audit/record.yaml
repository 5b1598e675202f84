kind: audit
settings: {seed: 1, runs: 200, runs_per_job: 5, trees: 500}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv: e72ee1773caaeed24206c7bb441940b72aee3cebb87451da4b88509169f24390, summary.csv: 0f97aeb8c18b1cc4d7dafdaa76e1f80bda54f601c9c39546928871470aed4cf3}
