kind: protocol
settings: {seed: 2030, runs: 300, runs_per_job: 30, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: d4099b238959637eea65d583fe379492d85db293d5dd4a523492026de2aeac09, summary.csv: f595fe252ee22359c77ffdc688a736eaa9c8ce1ac245705cb5ea1e804dc7a75a}
