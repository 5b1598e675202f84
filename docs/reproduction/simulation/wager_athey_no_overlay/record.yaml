kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [wager_athey_no_overlay]
  studies:
    wager_athey_no_overlay:
      setups: [WA1, WA2, WA3, WA4, WA5, WA6, WA7, WA8]
      overlay: false
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: 8f1fd42d0376c5538c37a8143881e63e90f008875bc25609522fb9a8a164ffab, beside_published.png: 85c394dda9180b089a5f9f8a349d1d919b8ce30425a5e06b1b3a3368e1e224eb,
  boxplots.png: 20d3e3821aa13aa7415f4d571eccb5fa0deda8c204c8e2b1561eff000d4b0d4e, ratios.csv: 18f5e1c4ba8fd8dcb950bd5146b3ff3488f75939c014aa1377fd9de2b280cb1e}
