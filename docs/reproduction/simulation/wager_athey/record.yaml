kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [wager_athey]
  studies:
    wager_athey:
      setups: [WA1, WA2, WA3, WA4, WA5, WA6, WA7, WA8]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: c5128438720fd13d6d668bff697311e34f8cf6b92af7eee6cd5e760f90400c23, beside_published.png: d51e5339a4e6a99ac32f4eb4539b48833b347ff26fcb04548be331cc190b40d8,
  boxplots.png: e81b0eb1d631a86b0cdbd1cce8355e08d809bb897e8c3c566b5ce162fa18f01b, ratios.csv: 065968a99c8d3c9683310a28c0ac4e2c432c3edfcb0b05d1e2adb2f847851f6c}
