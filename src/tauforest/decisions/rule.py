"""Whom to treat: a small tree, and its value on patients who did not help to choose it."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Floats, Integers
from tauforest.decisions import sentences
from tauforest.decisions.bins import Bins
from tauforest.decisions.search import Split, Tree, arms_given, best_trees
from tauforest.errors import InputError, NotEstimable
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import estimate_table
from tauforest.inference.measures import Measure
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.sample import N_FOLDS
from tauforest.threads import one_blas_thread

SIGNS = {"higher": 1, "lower": -1}
MOST_PAIRED = 300  # covariates in a search of depth 2

_PENALTY = 0.5  # for a split, in standard errors of the mean gain
_LEAST_ROWS, _LEAST_SHARE = 20, 0.02  # in a leaf
_EVIDENCE = 0.9  # the lower limit at this level is a one-sided test at 5%


@dataclass(frozen=True)
class Goal:
    """Which way is good, and the smallest benefit for which treatment is worth giving."""

    better: str
    min_benefit: float

    def __post_init__(self) -> None:
        checks.choice(self.better, "better", SIGNS)
        least = self.min_benefit
        if isinstance(least, bool) or not (isinstance(least, Real) and 0 <= least < math.inf):
            raise InputError(f"min_benefit must be a number of at least 0, not {least!r}")

    def gains(self, scores: ArmScores) -> Floats:
        """(n,): each row's benefit from treatment, less the smallest worthwhile one."""
        if scores.measure.is_share and self.min_benefit >= 1:
            raise InputError(
                f"min_benefit is a difference in {scores.measure.name}, so it must be below 1: "
                f"write 2 points as 0.02, not {self.min_benefit!r}"
            )
        return SIGNS[self.better] * scores.difference - self.min_benefit


@dataclass(frozen=True, repr=False, eq=False)
class TreatmentRule:
    """Whom to treat. As text it gives the rule and its value in sentences.

    Attributes
    ----------
    sentences : list of str
        The rule itself.
    value : DataFrame
        The mean outcome, as `estimate`, `se`, `lower` and `upper`, in the rows "rule",
        "treat all", "treat none", "rule - treat all" and "rule - treat none".
    tree_value : DataFrame
        The same for the search's tree. It differs from `value` if that tree was not kept.
    is_selective : bool
        Does the rule treat some and not others?
    variables : list of str
        The covariates that it asks for.
    share_treated : float
        The share of the patients with overlap that it treats.
    measure : Measure
        The outcome's scale, with its `name`.
    goal : Goal
        `better` and `min_benefit`.
    """

    value: pd.DataFrame
    tree_value: pd.DataFrame
    share_treated: float
    measure: Measure
    goal: Goal
    level: float
    tree: Tree
    encoding: Encoding  # of all of the model's covariates
    columns: list[int]  # the tree's variables, as positions in `encoding`
    bins: list[Bins]  # one for each of `columns`
    two_values: list[Floats | None]  # one for each of `columns`: those of a number that has two

    @classmethod
    def find(
        cls,
        encoding: Encoding,
        x: Floats,
        scores: ArmScores,
        fold: Integers,
        goal: Goal,
        depth: int,
        columns: Any,
        level: float,
    ) -> Self:
        """Search among the named `columns` of the encoded rows `x`, by default among all.

        Each fold is judged under the tree that the other folds chose. The tree for all rows is
        kept only if, so judged, it beats both treating all and treating none.
        """
        chosen, rows = _positions(encoding, columns, depth), scores.weight > 0
        gains, n_levels = goal.gains(scores), encoding.n_levels
        bins = [Bins.learn(x[rows, j], n_levels[j]) for j in chosen]
        codes = np.array([b.codes(x[:, j]) for b, j in zip(bins, chosen, strict=True)])
        subsets = [scores.within(fold != k) for k in range(N_FOLDS + 1)]
        errors = np.array([s.mean(gains, level, "gain").se * s.weight.sum() for s in subsets])
        if np.isnan(errors).any():
            raise NotEstimable("too few patients have overlap to choose a rule and to judge it")
        min_leaf = max(_LEAST_ROWS, math.ceil(_LEAST_SHARE * rows.sum()))
        weighted, searched = (scores.weight * gains)[rows, None], codes.compress(rows, axis=1)
        with one_blas_thread():
            *others, tree = best_trees(
                bins, searched, weighted, fold[rows], depth, min_leaf, _PENALTY * errors
            )
        held_out = np.choose(fold, [arms_given(other, codes) for other in others])
        # Folds choose one another's trees, which can double the variance of the decisions that
        # depend on the fold. So that part counts twice.
        unsettled = scores.difference * (held_out - arms_given(tree, codes))
        further_se = scores.mean(unsettled, level, "gain").se
        tree_value = value = rule_value(scores, held_out, level, further_se)
        advantages = [scores.mean(gains * (held_out - arm), _EVIDENCE, "gain") for arm in (0, 1)]
        if not (isinstance(tree, Split) and all(gain.lower > 0 for gain in advantages)):
            tree = int(scores.average(gains) > 0)
            value = rule_value(scores, arms_given(tree, codes), level)
        distinct = [np.unique(x[~np.isnan(x[:, j]), j]) for j in chosen]
        two_values = [values if values.size == 2 else None for values in distinct]
        share = scores.average(arms_given(tree, codes).astype(float))
        return cls(
            value=value,
            tree_value=tree_value,
            share_treated=share,
            measure=scores.measure,
            goal=goal,
            level=level,
            tree=tree,
            encoding=encoding,
            columns=chosen,
            bins=bins,
            two_values=two_values,
        )

    def predict(self, X: Any) -> Integers:
        """Shape (m,): 1 for the rows of X to treat, and otherwise 0.

        A data frame needs only the columns in `variables`; an array needs all of the model's.
        """
        encoding, needed = self.encoding, [self.columns[j] for j in self._used]
        if isinstance(X, pd.DataFrame):
            x = Encoding(
                [encoding.names[j] for j in needed],
                [encoding.levels[j] for j in needed],
                [encoding.ordered[j] for j in needed],
            ).encode(X)
        else:
            x = encoding.encode(X)[:, needed]
        codes = np.zeros((max(self._used, default=0) + 1, len(x)), np.int64)
        for j, values in zip(self._used, x.T, strict=True):
            codes[j] = self.bins[j].codes(values)
        return arms_given(self.tree, codes)

    @property
    def is_selective(self) -> bool:
        """Does the rule treat some and not others?"""
        return isinstance(self.tree, Split)

    @property
    def variables(self) -> list[str]:
        """The covariates that the rule asks for."""
        return [self._name(j) for j in self._used]

    @property
    def sentences(self) -> list[str]:
        """The rule in words."""
        if not self.is_selective:
            return ["Treat everyone." if self.tree else "Treat no one."]
        lines = []
        for path, arm in sentences.leaves(self.tree, {}):
            conditions = [self._condition(j, flags) for j, flags in path.items()]
            joint = ", and " if any(" or " in text for text in conditions) else " and "
            if arm:
                lines.append(f"Treat if {joint.join(conditions)}.")
        lines.append("Otherwise do not treat.")
        for j in self._used:
            if not (bins := self.bins[j]).has_missing:
                labels = self.encoding.levels[self.columns[j]]
                typical = labels[int(bins.typical)] if labels else f"{bins.typical:.4g}"
                lines.append(f"If {self._name(j)} is missing, it counts as {typical}.")
        return lines

    def __repr__(self) -> str:
        lines, least = self.sentences, self.goal.min_benefit
        worthwhile = f", and a benefit is worthwhile from {least:g}" if least else ""
        lines.append(
            f"The outcome is {self.measure.name}; {self.goal.better} is better{worthwhile}."
        )
        if not self.is_selective:
            lines.append("No rule that picks out patients was shown to do better.")
            rows = {"treating all": "treat all", "treating none": "treat none"}
            lead = "With {} it is"
        else:
            lines.append(f"The rule treats {self.share_treated:.0%} of the patients with overlap.")
            rows = {"treating all": "rule - treat all", "treating none": "rule - treat none"}
            lead = "Against {}, on held-out folds, it changes the outcome by"
        for words, row in rows.items():
            estimate, lower, upper = self.value.loc[row, ["estimate", "lower", "upper"]]
            interval = f"{self.level:.0%} interval {lower:.3g} to {upper:.3g}"
            lines.append(f"{lead.format(words)} {estimate:.3g} ({interval}).")
        return "\n".join(lines)

    @property
    def _used(self) -> list[int]:
        return sorted({j for path, _ in sentences.leaves(self.tree, {}) for j in path})

    def _name(self, j: int) -> str:
        return self.encoding.names[self.columns[j]]

    def _condition(self, j: int, flags: checks.Flags) -> str:
        labels, bins, values = (
            self.encoding.levels[self.columns[j]],
            self.bins[j],
            self.two_values[j],
        )
        if labels is None and values is not None:  # two numbers read best as two levels
            labels, bins = list(map(sentences.number, values)), replace(bins, cuts=np.array([0.5]))
        return sentences.condition(self._name(j), labels, bins, flags)


def rule_value(
    scores: ArmScores, arms: Integers, level: float, further_se: float = 0.0
) -> pd.DataFrame:
    """The mean outcome if each row got the arm in `arms` (n,), against treating all and none.

    `further_se` is an independent error in the rule's own value.
    """
    none, everyone = scores.values.T
    rule = scores.values[np.arange(arms.size), arms]
    values = {
        "rule": rule,
        "treat all": everyone,
        "treat none": none,
        "rule - treat all": rule - everyone,
        "rule - treat none": rule - none,
    }
    name = scores.measure.name
    estimates = {row: scores.mean(value, level, name) for row, value in values.items()}
    for row in ("rule", "rule - treat all", "rule - treat none"):
        estimates[row] = replace(estimates[row], se=math.hypot(estimates[row].se, further_se))
    return estimate_table(estimates, "policy").drop(columns="p_value").rename_axis(columns=name)


def _positions(encoding: Encoding, columns: Any, depth: int) -> list[int]:
    names = encoding.names
    asked = names if columns is None else [columns] if isinstance(columns, str) else columns
    chosen = sorted({names.index(checks.choice(str(name), "a column", names)) for name in asked})
    if not chosen:
        raise InputError("columns must name at least one covariate")
    if depth == 2 and len(chosen) > MOST_PAIRED:
        raise NotEstimable(
            f"a rule of depth 2 is searched among at most {MOST_PAIRED} covariates, and there are "
            f"{len(chosen)}. Name fewer in columns=, or use max_depth=1"
        )
    return chosen
