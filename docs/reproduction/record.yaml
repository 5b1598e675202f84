kind: simulation
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {agreement.csv: 1b340e8d01c7b07b63d346df21e758d7969e825c220c3c35301e0e4bb890ff62, by_group.csv: 13d4d776c3a9d4809ed3cdbe4b480d2f872794d5b27be2840b0125beafafde66,
  directions.csv: 87558e7778ecb2c5c1ba0102fd7a405ff6ee8e498a0e49bad25bd74abe408ff6, means.csv: 47596f5668ef85de4538d551cc2f38fd6825ec5fb86f5470a871a31f0a3ef447,
  ratios.csv: 2d2b3ad3439afaa4681b849fcaf112319b77f7a73e91a2037084ccb9cdea830a}
