kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [blended]
  studies:
    blended:
      setups: [A, B, C, D]
      overlay: true
      families: [normal]
      n: [800]
      p: [10]
      methods: [naive, naive_honest, robinson_w, robinson_w_honest, robinson, robinson_honest, robinson_tau_only,
        robinson_tau_only_honest]
      published: blended
      replicates: 10
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: 9c3162475a53145478d3295f61a44c838feb7599baf72df9f56c5622628b171c, beside_published.png: de5fadf8a641e1286ed7ce588ae3f31860b7fce772ffd720562f864e56abbef0,
  boxplots.png: 65f88948b8f122791ed1eb34c78733ffa9ff55bcd3d120499a8806cf003de823, ratios.csv: 8422e7e330e81ad711709c9bc64200316d2bb1791b80b7a6d934c54e52db5b19}
