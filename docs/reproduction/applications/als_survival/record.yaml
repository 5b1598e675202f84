kind: application
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {adjusted-survival.png: ad79e9ddfdd98ddeaf5918dc6c4ba8857295244019573033df6c4c9e2e87eeb5, balance.png: 09ac07aa750b7f9618b73be748b257624373b0163b176ac3acfba639ad2e5c9f,
  check-proportional-hazards.png: 1393049128dbe9fbe6e166772af7ac938e3a5bcd38f54ffa7753d4aaadb0c127, compared-dependence-1.png: 1b5f33bfa67cf38b1be1aff8a0acc47fe4798c714caa82fa1ae0a99752d938ba,
  compared-spread.png: cc62375e05b7cca4082212da309b79ad081a66250e13d665ffc321e495e42b5e, differences.png: 65ca4858a698e07a9c1f5efbdd26fedb25bd1413abe7d7f212092372d5db9b0c,
  kaplan-meier.png: ca245a6f1516ae4b839655c6ce920a90e131b89264a64c72fab07cec96308192, propensity.png: 3f3d555c2ff071592a99b18d61d5bdb080569feef341d24ebfe5522098b1063e,
  risk-groups.png: ab83f45834add509fd52cdca8e9881237d749a0fc6708e75b080161bc4014500, subgroups.png: d4d958a20b720e2c57eabc2a452c8a43ca69512a424b98fd8467cc451199cdc3,
  summary.json: a78f5113057eaf307151433bd7c4315c24c3764f2acd2ba27b71508cf94c4b96, targeting.png: 6ae56a246d1dd6434272c91a4b0ea1a9ae6525309c5de5ab6130efc2bb8c33ac}
