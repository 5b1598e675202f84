kind: simulation
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {agreement.csv: 0290039b9ed44e6cc8bfa384367723bef30fa641bac16500fbc658145a928a0d, by_group.csv: 13d4d776c3a9d4809ed3cdbe4b480d2f872794d5b27be2840b0125beafafde66,
  directions.csv: 87558e7778ecb2c5c1ba0102fd7a405ff6ee8e498a0e49bad25bd74abe408ff6, means.csv: 645688cf020451e724aeab1db74d3335136807dd6815592efcf1747c2d0fe15d,
  ratios.csv: 2d2b3ad3439afaa4681b849fcaf112319b77f7a73e91a2037084ccb9cdea830a}
