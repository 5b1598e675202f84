kind: study
settings:
  replicates: 100
  batch_size: 100
  run: [calibrated_wager_athey]
  studies:
    calibrated_wager_athey:
      setups: [WA1, WA2, WA3, WA4, WA5, WA6, WA7, WA8]
      replicates: 10
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson, calibrated]
  seed: 1
  trees: 500
  test_rows: 1000
  ordinal_scores: all
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {beside_published.csv: 945d384431dd1cdbc1b93d083d10684319abffc4d0f7a8023d9eaaa44e14c2cf, beside_published.png: 73ac1ace0aead0e6f9b65935aafc0ac022ab9813c6fa7c04d6e2e82332e3bea3,
  boxplots.png: 82165aa2e51bc0f25624fbda84d5c39a2f3e8c3a99076af75732f2f2d038d0d6, calibrated.csv: 7c8bcad93561e1be877e406bafc534722bcd301b2eaf12ce460fc6a6f2f55ef8,
  coverage.csv: 2788c70fa5b267c0405ab02efa37216d390c18189421e2986f64d274739f8cf6, coverage.png: 860dc7698e5e91a816fc385738f9d04eeda7b1560353f4b2905ad30641c7a35c,
  fits.csv.xz: d6d9f8a6d5929b758be1c970455c7e0cc61d587a454cc793e31caa55bb0b9fdb, means.csv: 7f633f2c4038f2a3eb86178aed597799745c398c92aaf2128386c3c838a4d8b7,
  ratios.csv: 6c3c6a3829fcdc07354ea72c66cc6d8b6a01ca4978c1bd82e0448405518ba75c}
