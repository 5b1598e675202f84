predmob: false
applications: false
simulation:
  trees: 50
  run: [main]
  studies:
    main:
      setups: [C]
      families: [normal, cox]
      n: [300]
      p: [5]
      methods: [naive, robinson_w, robinson, robinson_honest]
