# Your own tables: snakemake --cores 4 --configfile config/own-data.yaml
# Each entry is written to results/analyses/<its name>/. docs/own-data.md explains the keys.
analyses:
  chemotherapy:
    file: src/tauforest/data/rotterdam.csv # relative to the folder that you run in
    treatment: chemo
    family: cox
    time: rtime
    event: recur
    where: [nodes > 0, age <= 70]
    exclude: [dtime, death] # recorded after treatment began
    horizon: 1826
    time_unit: days
    better: higher # a longer time without relapse
    cuts: ["er=10,100"]
