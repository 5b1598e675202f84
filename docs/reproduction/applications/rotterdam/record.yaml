kind: application
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {adjusted-survival.png: 844aa245716e71fb3c3aa1ca58ee588f87ccdf5f4acbb2ee07f382c7ea79ccf7, balance.png: 8b3ca8ca1486fe7ab6c32f5b125cfc129ea0c98744ab9fe1f233fe65e0f41c57,
  benefit.png: 7d49bb1b62a154ff6ebb8c8423572a6f7c29979c3cbea180bc3d20b02a26810c, check-proportional-hazards.png: fbe9dd9d2dfc34cf54cb4b83fa693e7cf5070eb35d91c1f322152514d8010786,
  compared-dependence-1.png: 314d3cb31edb3db7e647a58be98b7e34be52475085077ec84af34cc179e2e4e0, compared-spread.png: 8cd028597c1eb5a6e2e9996655fb3a3daf634e4a83b84dbbee2370a4217eba5b,
  kaplan-meier.png: 35f6410ebecb647b3c781d908cfde0470322cb8e858dac526f4391b83a18cb56, propensity.png: 065445e8673389b4802b13d3e962ca1e6197852953a347a917b8a662708ef82f,
  risk-groups.png: 531fde26a917a0ab224eeb4faaf5dd16911b4779e083e69b146deb211bc5d091, subgroups.png: be3d4323a0e50203d1ea7bd8fcb9944880c02a4539e5d702e63d6e78afa57d94,
  summary.json: 8bf4858e63a185986c3b61698e136779e92479bc104ce4cf4c8162876a17559c}
