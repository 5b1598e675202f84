kind: application
settings: {}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {adjusted-survival.png: 844aa245716e71fb3c3aa1ca58ee588f87ccdf5f4acbb2ee07f382c7ea79ccf7, balance.png: 8b3ca8ca1486fe7ab6c32f5b125cfc129ea0c98744ab9fe1f233fe65e0f41c57,
  check-proportional-hazards.png: fbe9dd9d2dfc34cf54cb4b83fa693e7cf5070eb35d91c1f322152514d8010786, compared-dependence-1.png: 4a8adf2a56e6e5c0ebea976c78cd026e9d48ba719516b9be602c089ca80da9b6,
  compared-spread.png: 8cd028597c1eb5a6e2e9996655fb3a3daf634e4a83b84dbbee2370a4217eba5b, differences.png: 6d973ecc46754b72e7d47eeadf0ba7722b928baa6a4484a7d83c26d409d86282,
  kaplan-meier.png: be50054ed6f630c0a0dc891f06b73bc405487139902ec384d723b30bb6c14e06, propensity.png: 065445e8673389b4802b13d3e962ca1e6197852953a347a917b8a662708ef82f,
  risk-groups.png: 10cd4898e64f960387b2fa6944ce0a6a65566eadfea0f05dfe95482cc75db37b, subgroups.png: 970ec8d5ca692da4c7a05bd708bd5fe604a54b6c3cce659b0d32842870855ac8,
  summary.json: 26c7972e47a95b0383ec3e79cfb6dd71e3821e93ac80ec8e2f3dd9045967e0e1, targeting.png: 287598914065d9e2de1c020df8a133df6380b84408f4a08cc638ea6305d6593a}
