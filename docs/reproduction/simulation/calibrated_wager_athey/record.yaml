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
sha256: {beside_published.csv: 9331618a85d5109ea812e37c3b165ff12b5d61af627a139f47b0458de13292b9, beside_published.png: 73ac1ace0aead0e6f9b65935aafc0ac022ab9813c6fa7c04d6e2e82332e3bea3,
  boxplots.png: b603e195060605c22cd230281a76a072654807b5a9890dd5cd80e883f5da4b59, calibrated.csv: e6cfc189604f81baf04dcade381a7754d482e2ae3f1ca00d8801d3da5eb4a5d0,
  coverage.csv: 1ee13727a0274b7735c128735268c266f1538b6ff709c6d75a533e1140baaa07, coverage.png: cf1bf985b577eea90df2f0f8e47d34cfe5af89be57ccbef7982b295108d2da13,
  fits.csv.xz: cd9c4e9a204ba9efc3abf51cfad135b75ecbd0a6f0ef111ccd203697283cc987, means.csv: d4fc8010b4c2f5587f8ef88396722991b5b24de5ffa5477caf845c5a6f8eac44,
  ratios.csv: 426a35256b0696464604c4d9dd215535113c8ff37ef1e18c2df44602a869dae5}
