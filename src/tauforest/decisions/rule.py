"""Whom to treat: a small tree, and its value on patients who did not help to choose it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd

from tauforest import checks
from tauforest.checks import Floats, Integers, Label, Table
from tauforest.decisions import sentences
from tauforest.decisions.bins import Bins
from tauforest.decisions.search import Split, Tree, arms_given, best_trees
from tauforest.errors import InputError, NotEstimable
from tauforest.inference.arm_scores import ArmScores
from tauforest.inference.estimate import Estimate, estimate_table
from tauforest.inference.measures import Measure
from tauforest.inputs.covariates import Encoding
from tauforest.inputs.study import N_FOLDS
from tauforest.inputs.treatment import PLAIN
from tauforest.inputs.units import Scale, read_new, scales_of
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
        """(n, arms): each row's benefit from each arm, less the smallest worthwhile one.

        The control's is 0.
        """
        if scores.measure.is_share and self.min_benefit >= 1:
            raise InputError(
                f"min_benefit is a difference in {scores.measure.name}, so it must be below 1: "
                f"write 2 points as 0.02, not {self.min_benefit!r}"
            )
        differences = scores.values[:, 1:] - scores.values[:, :1]
        gains = SIGNS[self.better] * scores.measure.sign * differences
        gains -= self.min_benefit * scores.member[:, None]
        return np.pad(gains, ((0, 0), (1, 0)))


def good_way(better: str, measure: Measure) -> str:
    """Which way the measure itself is good, in words."""
    return f"{'higher' if SIGNS[better] * measure.sign > 0 else 'lower'} is better"


@dataclass(frozen=True, repr=False, eq=False)
class TreatmentRule:
    """Whom to treat. As text it gives the rule and its value in sentences.

    Attributes
    ----------
    sentences : list of str
        The rule itself.
    value : DataFrame
        The mean outcome, as `estimate`, `se`, `lower` and `upper`, in the rows "rule",
        "treat all", "treat none", "rule - treat all" and "rule - treat none". With several arms,
        "treat none" gives all the control, and each other arm has "treat all with" and its label.
    tree_value : DataFrame
        The same for the search's tree. It differs from `value` if that tree was not kept.
    is_selective : bool
        Does the rule treat some and not others?
    variables : list of str
        The covariates that it asks for.
    share_treated : float
        The share of the patients with overlap that it treats.
    shares : dict
        The share of them that it gives each arm, by label.
    measure : Measure
        The outcome's scale, with its `name`.
    goal : Goal
        `better` and `min_benefit`.
    """

    value: pd.DataFrame
    tree_value: pd.DataFrame
    shares: dict[Label, float]
    measure: Measure
    goal: Goal
    level: float
    tree: Tree
    found_tree: Tree  # the search's, which `tree` is if it was kept
    fold: Integers  # (n,): each training row's
    trees_without: list[Tree]  # each fold
    encoding: Encoding  # of all of the model's covariates
    scales: list[Scale]  # of those that are numbers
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
        columns: str | Sequence[str] | None,
        level: float,
        labels: list[Label],
    ) -> Self:
        """Search among the named `columns` of the encoded rows `x`, by default among all.

        Each fold is judged under the tree that the other folds chose. The tree for all rows is
        kept only if, so judged, it beats giving any one arm to all. `labels` are the arms'.
        """
        chosen, rows = _positions(encoding, columns, depth), scores.weight > 0
        gains, n_levels = goal.gains(scores), encoding.n_levels
        bins = [Bins.learn(x[rows, j], n_levels[j]) for j in chosen]
        codes = np.array([b.codes(x[:, j]) for b, j in zip(bins, chosen, strict=True)])
        subsets = [scores.within(fold != k) for k in range(N_FOLDS + 1)]
        errors = np.array(
            [[s.mean(g, level, "gain").se * s.weight.sum() for g in gains.T[1:]] for s in subsets]
        ).mean(axis=1)
        if np.isnan(errors).any():
            raise NotEstimable("too few patients have overlap to choose a rule and to judge it")
        min_leaf = max(_LEAST_ROWS, math.ceil(_LEAST_SHARE * rows.sum()))
        weighted = (scores.weight[:, None] * gains)[rows, 1:]
        searched = codes.compress(rows, axis=1)
        with one_blas_thread():
            *others, tree = best_trees(
                bins, searched, weighted, fold[rows], depth, min_leaf, _PENALTY * errors
            )
        held_out = np.choose(fold, [arms_given(other, codes) for other in others])
        advantages = [scores.mean(_under(held_out, gains) - g, _EVIDENCE, "gain") for g in gains.T]
        distinct = [np.unique(x[~np.isnan(x[:, j]), j]) for j in chosen]
        return cls(
            value=pd.DataFrame(),
            tree_value=pd.DataFrame(),
            shares=dict.fromkeys(labels, math.nan),
            measure=scores.measure,
            goal=goal,
            level=level,
            tree=tree if all(map(_is_clear, advantages)) else 0,
            found_tree=tree,
            fold=fold,
            trees_without=others,
            encoding=encoding,
            scales=scales_of(encoding, x),
            columns=chosen,
            bins=bins,
            two_values=[values if values.size == 2 else None for values in distinct],
        ).valued_in(scores, x)

    def valued_in(self, scores: ArmScores, x: Floats) -> Self:
        """With its values and shares in the population of these scores.

        `x` has their encoded rows: the training rows, and then any others. If the search's tree was
        not kept, the rule gives all the arm that is best in this population.
        """
        codes = np.array([b.codes(x[:, j]) for b, j in zip(self.bins, self.columns, strict=True)])
        by_fold = [arms_given(tree, codes) for tree in self.trees_without]
        held_out, labels = np.choose(np.resize(self.fold, len(x)), by_fold), list(self.shares)
        # Folds choose one another's trees, which can double the variance of the decisions that
        # depend on the fold. So that part counts twice.
        found = arms_given(self.found_tree, codes)
        unsettled = _under(held_out, scores.values) - _under(found, scores.values)
        further_se = scores.mean(unsettled, self.level, "gain").se
        tree_value = value = rule_value(scores, held_out, labels, self.level, further_se)
        tree = self.tree
        if not self.is_selective:
            tree = int(np.argmax([scores.average(gain) for gain in self.goal.gains(scores).T]))
            value = rule_value(scores, arms_given(tree, codes), labels, self.level)
        given = arms_given(tree, codes)
        shares = {
            label: scores.average(scores.member * (given == k)) for k, label in enumerate(labels)
        }
        return replace(self, value=value, tree_value=tree_value, shares=shares, tree=tree)

    @property
    def tried(self) -> Self:
        """The search's tree as a rule, whether or not it was kept. Its `shares` are not its own."""
        return replace(self, tree=self.found_tree, value=self.tree_value)

    def predict(self, X: Table) -> np.ndarray:
        """Shape (m,): 1 for the rows of X to treat, and otherwise 0; or the labels of the arms.

        A data frame needs only the columns in `variables`; an array needs all of the model's.
        """
        labels = list(self.shares)
        return self.arms(X) if labels == PLAIN else pd.Series(labels).to_numpy()[self.arms(X)]

    def arms(self, X: Table) -> Integers:
        """`predict`, as positions among the arms, of which the control is 0."""
        encoding, needed = self.encoding, [self.columns[j] for j in self._used]
        scales = [scale for scale in self.scales if scale.name in self.variables]
        if isinstance(X, pd.DataFrame):
            x = read_new(X, encoding.of_columns(needed), scales)
        else:
            x = read_new(X, encoding, scales)[:, needed]
        codes = np.zeros((max(self._used, default=0) + 1, len(x)), np.int64)
        for j, values in zip(self._used, x.T, strict=True):
            codes[j] = self.bins[j].codes(values)
        return arms_given(self.tree, codes)

    @property
    def share_treated(self) -> float:
        """The share of the patients with overlap that it does not give the control."""
        return sum(list(self.shares.values())[1:])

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
        arms, leaves, lines = list(self.shares), list(sentences.leaves(self.tree, {})), []
        rest = min(arm for _, arm in leaves)
        if not self.is_selective and len(arms) > 2:
            return [f"Give everyone {arms[rest]}."]
        if not self.is_selective:
            return ["Treat everyone." if rest else "Treat no one."]
        for path, arm in leaves:
            conditions = [self._condition(j, flags) for j, flags in path.items()]
            joint = ", and " if any(" or " in text for text in conditions) else " and "
            if arm != rest:
                action = f"Give {arms[arm]}" if len(arms) > 2 else "Treat"
                lines.append(f"{action} if {joint.join(conditions)}.")
        lines.append(
            f"Otherwise give {arms[rest]}." if len(arms) > 2 else "Otherwise do not treat."
        )
        for j in self._used:
            if not (bins := self.bins[j]).has_missing:
                labels = self.encoding.levels[self.columns[j]]
                typical = labels[int(bins.typical)] if labels else f"{bins.typical:.4g}"
                lines.append(f"If {self._name(j)} is missing, it counts as {typical}.")
        return lines

    def __repr__(self) -> str:
        lines, least = self.sentences, self.goal.min_benefit
        worthwhile = f", and a benefit is worthwhile from {least:g}" if least else ""
        way = good_way(self.goal.better, self.measure)
        lines.append(f"The outcome is {self.measure.name}; {way}{worthwhile}.")
        if not self.is_selective:
            lines.append("No rule that picks out patients was shown to do better.")
            prefix, lead = "", "By {}, it is"
        else:
            lines.append(f"The rule treats {self.share_treated:.0%} of the patients with overlap.")
            prefix, lead = "rule - ", "Against {}, on held-out folds, it changes the outcome by"
        for policy in uniform_policies(list(self.shares)):
            row, words = prefix + policy, policy.replace("treat", "treating", 1)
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
        labels = self.encoding.levels[self.columns[j]]
        bins = self.bins[j]
        values = self.two_values[j]
        if labels is None and values is not None:  # two numbers read best as two levels
            labels, bins = list(map(sentences.number, values)), replace(bins, cuts=np.array([0.5]))
        return sentences.condition(self._name(j), labels, bins, flags)


def uniform_policies(labels: list[Label]) -> dict[str, int]:
    """The names of the policies that give one arm to all, with that arm's position."""
    if len(labels) == 2:
        return {"treat all": 1, "treat none": 0}
    others = {f"treat all with {label}": k for k, label in enumerate(labels) if k}
    return others | {"treat none": 0}


def rule_value(
    scores: ArmScores, arms: Integers, labels: list[Label], level: float, further_se: float = 0.0
) -> pd.DataFrame:
    """The mean outcome if each row got the arm in `arms` (n,), against giving one arm to all.

    `further_se` is an independent error in the rule's own value.
    """
    rule = _under(arms, scores.values)
    uniform = {row: scores.values[:, k] for row, k in uniform_policies(labels).items()}
    values = {"rule": rule} | uniform | {f"rule - {row}": rule - v for row, v in uniform.items()}
    name = scores.measure.name
    estimates = {row: scores.mean(value, level, name) for row, value in values.items()}
    for row in values.keys() - uniform.keys():
        estimates[row] = replace(estimates[row], se=math.hypot(estimates[row].se, further_se))
    return estimate_table(estimates, "policy").drop(columns="p_value").rename_axis(columns=name)


def _is_clear(gain: Estimate) -> bool:
    """Is a held-out gain beyond chance? Its whole variance counts twice here.

    Where chance alone sets some patients apart, every fold finds them. The folds' trees then agree,
    and the gain is no more held out than if one tree had been judged on its own rows.
    """
    return replace(gain, se=gain.se * math.sqrt(2)).lower > 0


def _under(arms: Integers, values: Floats) -> Floats:
    return values[np.arange(arms.size), arms]


def _positions(encoding: Encoding, columns: str | Sequence[str] | None, depth: int) -> list[int]:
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
