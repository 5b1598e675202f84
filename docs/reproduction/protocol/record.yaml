kind: protocol
settings: {seed: 2030, runs: 300, runs_per_job: 30, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: a12f41ba79ef1ad43453d0a6ec36abf21f722f58eea7ed9abdeb7a89a80ba3e6, summary.csv: 185290a3f966032271e128390f40a10b34547e61caa9185434879631d8f12db8}
