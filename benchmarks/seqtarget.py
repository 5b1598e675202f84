"""pySEQTarget's risk differences with bootstrap limits. Runs in an environment of its own.

Arguments: the table, the method, the file to write, and the times.
"""

import sys

import polars as pl
from pySEQTarget import SEQopts, SEQuential

if __name__ == "__main__":
    table, method, out, *times = sys.argv[1:]
    options = SEQopts(
        km_curves=True,
        weighted=method == "censoring",
        bootstrap_nboot=100,
        bootstrap_sample=1.0,
        risk_times=[float(time) for time in times],
        seed=1,
    )
    columns = "ID", "time", "eligible", "tx_init", "outcome", ["N", "L", "P"], ["sex"]
    model = SEQuential(pl.read_csv(table), *columns, method=method, parameters=options)
    model.expand()
    model.bootstrap()
    model.fit()
    model.survival()
    model.risk_estimates["risk_difference"].write_csv(out)
