kind: study
settings:
  replicates: 100
  batch_size: 100
  run: [calibrated]
  studies:
    calibrated:
      setups: [A, B, C, D]
      n: [800, 1600]
      p: [10, 20]
      replicates: 20
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      methods: [naive, robinson_w, robinson, calibrated]
  seed: 1
  trees: 500
  test_rows: 1000
  ordinal_scores: all
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {beside_published.csv: a169ad7827e4bc822fde1dfb92fbcee082d843e5a593cbae959e95ee8a5e806a, beside_published.png: 874020163652b0cf6ce901a87df157327ead65769fc2131f5e91bf2958e8b036,
  boxplots.png: 419b3933e544878fe497801cf758ad73cdc12bc221e59ee437543c845ac856eb, calibrated.csv: 497b02aadf27ceb879acbcba4e612d6cdba0b349da870cb57a1b3524324f5edf,
  coverage.csv: 4afc09b4778827231e799a418d1eb74b332820fe2e9fdd1b1b4cf547e23f8d89, coverage.png: 85386be13564c45416962cc263ef14d39f92e2471d318e18d2e8a9757f8e7391,
  fits.csv.xz: 85f7d48a40bdfbaa73fa007246f4fbebc99a26a89cf43874bea6fc8dc0a9785e, means.csv: 4de1fabd98d770840cadbbee12f953fc4892cdf7f74b67413c81da4fdf420bba,
  ratios.csv: d32bbb286ad5cdf3daad3b1983485fb7cb791f8f2bb84ac080ab1432dd2e21aa}
