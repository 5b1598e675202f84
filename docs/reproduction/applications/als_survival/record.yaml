kind: application
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {adjusted-survival.png: ad79e9ddfdd98ddeaf5918dc6c4ba8857295244019573033df6c4c9e2e87eeb5, balance.png: 09ac07aa750b7f9618b73be748b257624373b0163b176ac3acfba639ad2e5c9f,
  benefit.png: 05d615c036cfa21c96b255026a3368da1b5aa151f6229bb128053d7d359ebc79, check-proportional-hazards.png: 1393049128dbe9fbe6e166772af7ac938e3a5bcd38f54ffa7753d4aaadb0c127,
  compared-dependence-1.png: 4787e424b40d7c1e2530576802bca22c837956d1445897e2a14dfd8cc1962d6e, compared-spread.png: cc62375e05b7cca4082212da309b79ad081a66250e13d665ffc321e495e42b5e,
  differences.png: 65ca4858a698e07a9c1f5efbdd26fedb25bd1413abe7d7f212092372d5db9b0c, kaplan-meier.png: f9c721d613345349e0e52434fb4ebe59412cf726347342be2defb593b842cbe1,
  propensity.png: 3f3d555c2ff071592a99b18d61d5bdb080569feef341d24ebfe5522098b1063e, risk-groups.png: f0daf23f0a65377f85dc68c9f28c3c02e99f21ccca35057cc3cac18e0b3ffb4d,
  subgroups.png: d50118a3af8712d9620f5a7897ed78b40a0e2b1a2da6ab0595bf0cee624a0429, summary.json: 137419a5223c0ca81258cfaff0a22a97110fca42e2dbd1f64b5203b19842d41e,
  targeting.png: eb4354d84f3634c57844a8e48261d476620198f8fe8b61be3a8332a5f949dc9d}
