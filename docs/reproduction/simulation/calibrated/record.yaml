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
sha256: {beside_published.csv: 5718f2f8b37d788631a0c6ce1284367774178ee64bfb7585d82f1237c2584bcb, beside_published.png: 874020163652b0cf6ce901a87df157327ead65769fc2131f5e91bf2958e8b036,
  boxplots.png: ca67f7049b3f4e8cd33476ad77e56386d0f5e4566e852258d3331b84bbd6fe9d, calibrated.csv: 2fb0e2fa9fd8ac870f58992b0dccdfafe8ec5c77b9be28c1877e3118722573fd,
  coverage.csv: 2b41f1451854f63813137da81122db63107b1f8921bccf1d39251d3e2c42d22a, coverage.png: eeaa978c82f48f166b271fa2b9dcee7f80daa6cd1291dc420ced8a55b1280085,
  fits.csv.xz: f3c40fd89a8190351651f38b6d2b9d2cd9d2f2d32ecbe4483f67e2ad3d6cb5f8, means.csv: d1d4976c5cde9d71c02b646d78c42cf5e2b00189e3767b84dd5088147f18db9a,
  ratios.csv: 2797a4d41321929f49b3099240bd7d360920b0bda1dd0bb7d1478b93bbed067f}
