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
sha256: {boxplots.png: 696f77e7adc998eff63230c13b1e56ff34cc3f285b451633e0e5373a63aac580, calibrated.csv: 2f22bf386e673fc7f92f04984f51fbfcfb4ec5ff3153b9852c5c6a8e6b26b4b0,
  coverage.csv: 6dc9618cdbb458adce575ec24385961a4fa49cf950ae27bf0832ef5115b0c2fc, coverage.png: 4c8a85612644b51309d5e5a6f93c47217e80da99d7b8818f032b0ff56c0267f5,
  fits.csv.xz: 1d32f9be388ff938f74ad61e2ce724b80021dcff9fcbfe603950b3cebd790667, means.csv: 06b97d117db312d60a2fbcce81be33e55e60fc1d5bb9174ccb10a06615458144,
  ratios.csv: 3fae9118136f9168e34bfd1881167c91669e384174e8208db04684df78880471}
