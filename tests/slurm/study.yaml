predmob: false
applications: false
simulation:
  trees: 50
  run: [main]
  studies:
    main: {setups: [A, C], families: [normal, cox], n: [300], p: [5]}
