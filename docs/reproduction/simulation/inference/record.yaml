kind: study
settings:
  replicates: 100
  batch_size: 100
  run: [inference]
  studies:
    inference:
      setups: [C, WA1, C-clustered, WA1-clustered, B]
      replicates: 20
      overlay: true
      families: [normal, binomial, cox]
      n: [800]
      p: [10]
      methods: [calibrated]
  seed: 1
  trees: 500
  test_rows: 1000
  ordinal_scores: all
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {boxplots.png: b0cb3c7312cf95c9b31687a175f7238a43c40fa003bd1ffdf7d2e8e6c2db1f7e, calibrated.csv: 3b00956443ddf4a8d2b073a2a864b267a14e8e459a6bb5e0121e2695760061e1,
  coverage.csv: 0def4d5228b80ec5000d3ba99fa7a96722462e6a926ff06df82133acd61de36a, coverage.png: f9f56f20b2625fdf6e7ea53e685100cf21bd8c9388dbe3eaaebb1ba4097ae8f0,
  fits.csv.xz: ac5dbe5bf0f2855ad78bbbc3bd14eedd4f902d4b78f6a09daa097dea5356467b, means.csv: 8abb86627d8d501cec21e9f7e5c0910aae8cec440998203316bb9a283aadbc31,
  ratios.csv: 3fae9118136f9168e34bfd1881167c91669e384174e8208db04684df78880471}
