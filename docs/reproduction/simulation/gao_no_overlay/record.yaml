kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [gao_no_overlay]
  studies:
    gao_no_overlay:
      setups: [A, A-noX3, B, C, D]
      overlay: false
      families: [binomial, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson, gao_w, gao]
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: f94e132c79b365b4b04c9e9c1b02fe306332edefd595e7279f9e496f1d47af7e, beside_published.png: bea7a9dd91ec777b13189b699921ed9ef4ab9d9e0b052c1f1c5f7aab3f204184,
  boxplots.png: e965903d6a50a0d08a9ba846608f9d02e60f7232a08f5abb367f06a252a03b36, ratios.csv: 1a18b2a29896292036133acb582a429772aec8d7210edb4e09ce3c9d36eb55a6}
