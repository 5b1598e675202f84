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
sha256: {boxplots.png: 35ce4973edeff476556e686e26a9ad71b907b029bde8db7efd436b4617e4701d, calibrated.csv: 0787bda6b698a01da79ded402e901b72d3b417e7336db4939f3822b229f20371,
  coverage.csv: f43d646c0a90bedba64c40dfdce1fb692c329c807a661451494a0dc982f4dc42, coverage.png: c72997d0f6a5875cb3fb9e4c4dae91d152ab589be37208297e7d73f14f12066a,
  fits.csv.xz: f52013405a91654bbead4fd1a9b03ff4917c6222e2227bd016b48a8c709cbb4c, means.csv: d0d685e5adab2e701637321bc4d53fda180e3cac5b849fd77ae7be11ad9bb36d,
  ratios.csv: 3fae9118136f9168e34bfd1881167c91669e384174e8208db04684df78880471}
