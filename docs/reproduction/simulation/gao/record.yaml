kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [gao]
  studies:
    gao:
      setups: [A, A-noX3, B, C, D]
      overlay: true
      families: [binomial, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson, gao_w, gao]
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: 0cc201b56abc6a28f4e55132e4a7ec96bdc8c593c067069835d7f8a5d6f91211, beside_published.png: 62eda655cd355184218e1ea0469287ceeabe45dbf18fecc5744371adede5fc0d,
  boxplots.png: 48c4ba8a8ee917c8667b69c74656a3175118a397fc0d7400d534c9062696d8a2, ratios.csv: 53baa85612f13540f3e3e03ac8d9f7ba84d960e09dfb5f5814dd9f6112fc0dbd}
