"""Writes the model files of this folder, from made-up data: PYTHONPATH=tests python this file.

Once a format is released its files must not be made again: they prove that it still loads.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from made_up_tables import COVARIATES, registry

from tauforest import ModelForest, PredMOB

HERE = Path(__file__).parent

table = registry(400)
X, w = table[COVARIATES], table["drug"]
benefit = (X["sex"] == "male") & (X["age"] > 55)  # an interaction, so that the trees count
days = table["days"] * np.exp(4 * w * benefit)
y = pd.DataFrame({"time": days, "event": table["died"]})
forest = ModelForest(family="cox", n_estimators=50).fit(X, y, treatment=w)
screen = PredMOB(family="weibull", n_estimators=10).fit(X, y, treatment=w)
forest.save(HERE / "forest.tauforest")
screen.save(HERE / "predmob.tauforest")

new = registry(8, seed=1)[COVARIATES]
lower, upper = forest.predict_interval(new)
new = new.assign(effect=forest.predict(new), lower=lower, upper=upper, predmob=screen.predict(new))
new.to_csv(HERE / "predictions.csv", index=False)
