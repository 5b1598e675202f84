kind: predmob
settings:
  runs: 200
  runs_per_job: 25
  gbsg2: {runs: 10, trees: 1000}
  seed: 1
  trees: 100
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {accuracy.csv.xz: 1f1e7e16a68905170d205c72b4e327f06b83855ea6bd3fb0c9657f020d78f554, balance.csv: 808e04bad657125cf3c7999c6c632380bfe0dd83094b2883147060b364186fad,
  claims.csv: ecab68b001321915b26da76940ec734690c6dfe10c504cd1116d3f5993bb84d5, figure1.png: 272e1de4a9ae3339b2cae66534b736c0116e78d3eea614e94990d4742a818646,
  figure2.png: d165a6a64a7e2b8412032721e6511e818b658ea649c97538e613b0bf6226155e, figure3.png: 3aed17bc8751eec8f6ea55793d4f1554deb09064343dd4830160109e2ecb68c6,
  figure4.png: 3bbc2a0b6a6cb82c61baae3e4b873df483094aceea9b7aac2186a3c69b1ab630, figure5.png: 4d7b5ccd4993f844e79c15b1c3a7930850a3c94fcded7061d175059434fd21f0,
  figure6.png: a5d9aa4cb974fa62d0c1f59a32c8bfe14afb90be4f88abd371021bfa4d4f1d55, figure6_survival.png: d9da998624dee9009dd68b762a1b19bf3f2d75d4bde1eef6d9f37388effcfdbe,
  figure7.png: fb2cd98e67d05dc13b869d26baae503b5b371403ce997d7725a5dc74b5defbaf, figure7_survival.png: 2ad3ef70816172ef53adbd185155dbcf92d3028cda426b8a7c3a96cdf8c1ae10,
  figureS1a.png: 63bf987c1ea65068a0f6edef19baeea073a4207809f25ce12168ebbdbab903cd, figureS1b.png: 7e207c23b1505f6748823d7ff4abbcb605189e5ac00c8d6c17a50087f85957cc,
  figureS2a.png: cf449a6cd8ff76a74d4da0d2a7717ca466434a30144a9b4760d6fbcee8072e6a, figureS2b.png: db3799512c917554fcb7adda3c03245e7a8f72f54153a186d9e63fd1a002d892,
  figureS2c.png: 71ed85eb6071a1207b296b618dfc8c831858505b5ef7f2a42a656773601d93ff, identification.csv.xz: 588ed918749e156fd17c5723acc199550775ed530939c7a0f77384dff87eb6e5,
  importance.csv: 9406c25d46c51086e90caba2e0ecbfccfa320618f362f85f7624f4cb02ca0f7e}
