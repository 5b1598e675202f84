kind: study
settings:
  seed: 1
  replicates: 100
  batch_size: 20
  trees: 500
  test_rows: 1000
  ordinal_scores: two
  run: [main]
  studies:
    main:
      setups: [A, B, C, D]
      overlay: true
      families: [normal, binomial, ordinal, weibull, cox]
      n: [800, 1600]
      p: [10, 20]
      methods: [naive, robinson_w, robinson]
platform: not recorded, as these results are from commit 5cecc3c
sha256: {beside_published.csv: 043b52d09493870ed3528458492eba2d05492150799b41194466e7f4483d05d9, beside_published.png: 7dac1403466eded2d733e15f0145c3b318135fd77311bfb136f0b9f688340023,
  figure1.pdf: 36333ec1453a3b7e7aa21d45bc401aa55a68ed94719fc02ea5a9544cc79ea914, figure1.png: 97c263813121bd36ea8bba2ee65fcfb746b6251a7d7d0e22198d702e0fef2262,
  ratios.csv: 268561cbfbb1377d0830510d511e62185163ead7bb2993940c6e0934889710b7, table2.csv: 0ec642fa0f107d389fb900cd2b6a1a1411a2b98a0c21268195ec04ec9f416af8,
  table2.tex: 95df20705c2bf88ae91d401f1c588e2ef6891164b0d7d19f45092839dfbecd81, table3.csv: f314eadbc90418e919a4927281640dff986e9d83b228a317c664eb0af8911b02,
  table3.tex: b66b521a7263c39fe538d65fd937502bbceccab5515293e37c985133096c6649, table4.csv: a08d9fa6d4cb6a10614f40f9d4b37970d36d241757efe59c03dbf8e1f995d7d7,
  table4.tex: edc975e15cd3c1410b37dbbca995c1bc7de0b11ad80e9f194845a092f521b050}
