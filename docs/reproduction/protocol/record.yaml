kind: protocol
settings: {seed: 2030, runs: 300, runs_per_job: 30, trees: 500}
platform: znver5, Haswell, glibc 2.36, lightgbm 4.7.0, numba 0.68.1, numpy 2.4.6, scikit-learn 1.9.1,
  scipy 1.17.1
sha256: {runs.csv.xz: 731b5e0a4075f70c89d32256431108c3ab4f515b467a2f2ec32ba34647c06ced, summary.csv: 626c7fb1d02e5ab4e0a2d91416e42f852232d05a4a152204b219394aab02e90e}
