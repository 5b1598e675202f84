kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [no_overlay]
  studies:
    no_overlay:
      setups: [A, B, C, D]
      overlay: false
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: dfc571b5796f265c7dab91a5f61d2fc09441ab076b59f133dacff1a5d4611ed7, beside_published.png: 1a8a82f3cd7aef9034361499bd31be63fe32e6b10f04752f87fc31f341953421,
  boxplots.png: ed75b1d4fd365ded71c9be1f501bb91721572cdee7f6c57ec03a404421c08be6, ratios.csv: 8b085eec5e20e99eedefbb7cea2c92d1164c087a48748264b03c1a223a60e4bb}
