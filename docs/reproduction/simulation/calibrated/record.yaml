kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [calibrated]
  studies:
    calibrated:
      setups: [A, B, C, D]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800, 1600]
      p: [10, 20]
      methods: [calibrated]
      replicates: 20
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6,
  scikit-learn 1.9.1, scipy 1.17.1
sha256: {boxplots.png: 97a7b8924658c6d126b88b453a847ba32e1d1e6818c66ded49e1341a6d7f7c42,
  coverage.csv: 179581d2d2d1056f8bd332046cd89808f19604802de61c224ae2f02572ac213d,
  coverage.png: 383ce357a82ad2f7e64901047ba9c673eccee265b05f86bf9c4145f4f3542a34}
