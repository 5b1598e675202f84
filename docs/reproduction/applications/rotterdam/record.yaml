kind: application
settings: {}
platform: znver3, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6,
  scikit-learn 1.9.1, scipy 1.17.1
sha256: {adjusted-survival.png: 15e21a801156b31113423e8d903b5199106f16928afca059e567d02d0d1f6d66,
  balance.png: bed557bd275d40cfee173b57551aace134fef29d0cb41f8253ab102c13bbea6c, check-proportional-hazards.png: f7e4a900e3d38a5e0a179fc0ba507016abd584d9666606766216644506b82f18,
  compared-dependence-1.png: 6a9f7dea9607311a0989da0ba7e3eac576d718890e01b493896913cbac85eafc,
  compared-spread.png: f5974d2423148688f28b77e1f30d5962b45cb17b6612f1e0f02bbf102d62085b,
  differences.png: 1515988d8827e37e1f2f310f53b963e38893f4ff36ed95bd186ed12f58e4c84a,
  kaplan-meier.png: be50054ed6f630c0a0dc891f06b73bc405487139902ec384d723b30bb6c14e06,
  propensity.png: 23ecc2477cafa2e787f1d1887eb16947a714766a497f34efbc7de6252f700f4d,
  risk-groups.png: 35a13353c2b961f614d316a2b198b2043f6d5e784422541032b851cb786eec85,
  subgroups.png: 6864cdf72f0160cdef86004d990cdfcd56d5fc7d8502f124b50f04d2547f61bf,
  summary.json: 64cdf990d3217342091708e8faac0a66af0b1b1ed1e3b5b425d74ff4eb6bc7c6,
  targeting.png: ef899f2a9556c60bf7b596277acaa1dd9f486427ea52b9010733debae90d5876}
