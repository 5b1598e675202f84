kind: predmob
settings:
  seed: 1
  runs: 1000
  runs_per_job: 25
  trees: 100
  gbsg2: {runs: 10, trees: 1000}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6,
  scikit-learn 1.9.1, scipy 1.17.1
sha256: {claims.csv: 6ea165ae197d543193e66de1282c466bf80fad10eb543439069c7fb15a47cf51,
  figure1.png: 272e1de4a9ae3339b2cae66534b736c0116e78d3eea614e94990d4742a818646, figure2.png: d2960a433fe0d92cbf2e236e07aeaef7f0aa5f055ca4bd2467f886a3cec414d8,
  figure3.png: e399973bd458f904662e776de3c61de61c66377c67ada8593f2eebab4834a684, figure4.png: 415cb11cafea0d619d910cfac2b1aaf001c9374af520cb6a169426404448a8e3,
  figure5.png: 4020f25f608e7f43f97e568ad4b2b7d5f474589c30574f4694f585ff97dbf58b, figure6.png: aee8fd0fc405ff8e7d89b3db4256567278c3efd3bdb6bc077303fb3c4e9e5fc5,
  figure6_survival.png: cd9fc7ea6ebc464ae983fb4b1e9055aaf4d61cc4415114ce3c2a673017e153b6,
  figure7.png: 55d55aeefdf54c472e8a5350290ece07f23f123605964bdcd5aff5465c8a216a, figure7_survival.png: fb731dfa4f0a5ca95354de9c66f475dd10f5920fc247e0f36966a4518d2f1053,
  figureS1a.png: 047e18dd552be0b8a541bb55e32b4a5043b77843ad6e9488de3214df02781866,
  figureS1b.png: 476899573aeb8f317f4680fe1cf3012ff0424179113b0e8c321ec9924e8accab,
  figureS2a.png: ed0bb52294c39e7e13570d7130238400565f3c5afee159535cc1d6b454f2c78d,
  figureS2b.png: c9e7708031cd8a91992cbb01a1681277d319c77cce3da500d4bf3f6a3757f20a,
  figureS2c.png: bde0bab15d09d0beb047647e7bf7840e27daa70d51f5c929d7a60ec78faf948d}
