"""The studies' results as arrays, with the summaries that claims are stated in."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tauforest.studies.markers.arms import ARMS, CENTRED, PAPER, adjustment_of
from tauforest.studies.markers.scenarios import ACCURACY, IDENTIFICATION

PI, MD = "permutation", "minimal_depth"
GBSG2 = "GBSG2"
_UNITS = {PI: 1000, MD: 1, "p_value": 1, "root_share": 100}


def largest_mean(runs: np.ndarray) -> float:
    """The largest absolute mean of a column, less its simultaneous 95% margin of error.

    Without the margin, the largest of many noisy means would pass for a bias in a short run.
    """
    n, k = runs.shape
    margin = stdtrit(n - 1, 1 - 0.025 / k) * runs.std(axis=0, ddof=1) / np.sqrt(n)
    return max(np.max(np.abs(runs.mean(axis=0)) - margin), 0.0)


@dataclass(frozen=True)
class Results:
    """Permutation importances are given times 1000 throughout."""

    values: dict[tuple[str, str, str], np.ndarray]  # by scenario, arm, measure: a row per run
    variables: dict[str, list[str]]  # by scenario: the columns of those arrays
    balance: pd.DataFrame  # GBSG2 at two years
    effects: pd.DataFrame
    aliases: dict[str, str] = field(default_factory=dict)

    @classmethod
    def gather(
        cls,
        identification: pd.DataFrame,
        accuracy: pd.DataFrame,
        importance: pd.DataFrame,
        balance: pd.DataFrame,
        effects: pd.DataFrame,
    ) -> "Results":
        importance, balance, effects = (
            table[table["endpoint"] == "two_years"] for table in (importance, balance, effects)
        )
        values, variables = {}, {}
        ranked = pd.concat([identification, importance.assign(scenario=GBSG2)])
        for (scenario, arm), rows in ranked.groupby(["scenario", "arm"]):
            variables[scenario] = list(rows["variable"].unique())
            wide = rows.pivot(index="run", columns="variable", values=list(_UNITS))
            for measure, unit in _UNITS.items():
                values[scenario, arm, measure] = (
                    unit * wide[measure][variables[scenario]].to_numpy()
                )
        for (scenario, arm), rows in accuracy.sort_values("run").groupby(["scenario", "arm"]):
            values[scenario, arm, "bias"] = rows["bias"].to_numpy()
            values[scenario, arm, "X1"] = rows["effect_x1"].to_numpy()
            truth = ACCURACY[scenario].predictive[(2,)]
            values[scenario, arm, "X2"] = rows["effect_x2"].to_numpy() - truth
        return cls(values, variables, balance.set_index("term"), effects)

    def with_arms(self, arms: dict[str, str]) -> "Results":
        """The same results, with each of these adjustments read from the arm that is given."""
        return replace(self, aliases=arms)

    def resampled(self, rng: np.random.Generator) -> "Results":
        """Runs drawn with replacement, the same ones for all arms of a scenario."""
        sizes = {scenario: len(array) for (scenario, _, _), array in self.values.items()}
        picks = {scenario: rng.integers(size, size=size) for scenario, size in sizes.items()}
        return replace(self, values={key: a[picks[key[0]]] for key, a in self.values.items()})

    def runs(self, scenario: str, arm: str, measure: str = PI) -> np.ndarray:
        arm = self.aliases.get(arm, arm)
        if scenario == GBSG2 and arm in CENTRED.values():  # a binary outcome is left as it is
            arm = PAPER[adjustment_of(arm)]
        return self.values[scenario, arm, measure]

    def mean(self, scenario: str, arm: str, variable: str, measure: str = PI) -> float:
        return self.runs(scenario, arm, measure)[:, self.variables[scenario].index(variable)].mean()

    def split(self, scenario: str, arm: str, measure: str = PI) -> tuple[np.ndarray, np.ndarray]:
        """The columns of the true markers, and those of the other variables."""
        is_marker = np.isin(self.variables[scenario], IDENTIFICATION[scenario].markers)
        runs = self.runs(scenario, arm, measure)
        return runs[:, is_marker], runs[:, ~is_marker]

    def marker(self, scenario: str, arm: str) -> float:
        """The mean importance of the true markers."""
        return self.split(scenario, arm)[0].mean()

    def lead(self, scenario: str, arm: str) -> float:
        """How far the weakest true marker is ahead of the strongest other variable, on average."""
        markers, others = self.split(scenario, arm)
        return np.mean(markers.min(axis=1) - others.max(axis=1))

    def noise(self, scenario: str, arm: str) -> float:
        """The standard deviation over runs of the other variables' importance, on average."""
        return self.split(scenario, arm)[1].std(axis=0, ddof=1).mean()

    def top(self, scenario: str, arm: str, measure: str = PI) -> float:
        """The percentage of runs in which every true marker is strictly ahead of all others."""
        sign = 1 if measure == PI else -1
        markers, others = (sign * part for part in self.split(scenario, arm, measure))
        return 100 * np.mean(markers.min(axis=1) > others.max(axis=1))

    def rank(self, arm: str, variable: str, measure: str = PI) -> int:
        """A variable's place in GBSG2, 1 being the most important."""
        sign = 1 if measure == PI else -1
        means = sign * self.runs(GBSG2, arm, measure).mean(axis=0)
        return int(np.sum(means >= means[self.variables[GBSG2].index(variable)]))

    def marker_test(self) -> pd.DataFrame:
        """Per scenario, the percentage of runs that flag all true markers, and any other."""
        rows = []
        for name in IDENTIFICATION:
            markers, others = (p <= 0.05 for p in self.split(name, "doubly_robust", "p_value"))
            all_found = 100 * markers.all(axis=1).mean() if markers.size else np.nan
            rows.append((name, len(others), all_found, 100 * others.any(axis=1).mean()))
        return pd.DataFrame(rows, columns=["scenario", "runs", "found", "false_alarm"])

    def split_test(self) -> pd.DataFrame:
        """Per arm, the percentage of trees that split in 0 and A, and first on F.2's marker."""
        rows = [
            (
                arm,
                *(self.runs(name, arm, "root_share").sum(axis=1).mean() for name in "0A"),
                self.mean("F.2", arm, "X10", "root_share"),
            )
            for arm in ARMS
        ]
        return pd.DataFrame(rows, columns=["arm", "size_0", "size_a", "power"])

    def ranking(self) -> pd.DataFrame:
        """Per scenario with a marker and per arm: its mean importance, and how often it leads."""
        rows = [
            (name, arm, self.marker(name, arm), self.top(name, arm), self.top(name, arm, MD))
            for name, arm, measure in self.values
            if measure == PI and name in IDENTIFICATION and IDENTIFICATION[name].markers
        ]
        return pd.DataFrame(rows, columns=["scenario", "arm", "importance", "top", "top_by_depth"])
