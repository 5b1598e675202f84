kind: simulation
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [main, no_overlay, gao, gao_no_overlay, wager_athey, wager_athey_no_overlay, blended, calibrated]
  studies:
    main:
      setups: [A, B, C, D]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800, 1600]
      p: [10, 20]
      methods: [naive, robinson_w, robinson]
    no_overlay:
      setups: [A, B, C, D]
      overlay: false
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
    gao:
      setups: [A, A-noX3, B, C, D]
      overlay: true
      families: [binomial, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson, gao_w, gao]
      replicates: 10
    gao_no_overlay:
      setups: [A, A-noX3, B, C, D]
      overlay: false
      families: [binomial, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson, gao_w, gao]
      replicates: 10
    wager_athey:
      setups: [WA1, WA2, WA3, WA4, WA5, WA6, WA7, WA8]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
    wager_athey_no_overlay:
      setups: [WA1, WA2, WA3, WA4, WA5, WA6, WA7, WA8]
      overlay: false
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800]
      p: [10]
      methods: [naive, robinson_w, robinson]
      replicates: 10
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
    calibrated:
      setups: [A, B, C, D]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800, 1600]
      p: [10, 20]
      methods: [calibrated]
      replicates: 20
platform: not recorded, as these results are from commit 5cecc3c
sha256: {agreement.csv: 44a74fa9bb8df2d968897b6342f78730ac1279d96302c58f15d597d6d6286fd8, directions.csv: 5ec4f4fde245143c6f31eac4bbb9c266beb4966198025e1437735973475cc329,
  means.csv: d17e089755e7fbffabe1ea9d1b8ee45fb3b1821ebc4f065af6b084abec55bde4, ratios.csv: 03989263b10207de863d945d309d5f599211dca49cd14039539f674a242b6358}
