"""The parts of the report that two arms, several arms and a dose each have in their own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tauforest.analysis.results import Results
from tauforest.report import dose, several_arms, trial, two_arms
from tauforest.report.blocks import Block
from tauforest.report.sections import doses, support
from tauforest.report.terms import Kind, kind_of

Part = Callable[[Results], Iterable[Block]]


@dataclass(frozen=True)
class Design:
    """What sets one kind of treatment's report apart, beyond its `terms`."""

    sentences: Callable[[Results], dict[str, str | None]]  # the first screen's, by their questions
    common_support: Part
    at_a_glance: Part = lambda _: ()  # above those sentences
    in_words: Callable[[Results], list[str]] = lambda _: []  # the same, for the console
    all_pairs: Part = lambda _: ()  # above the table of overall effects


_DESIGNS = {
    Kind.TWO_ARMS: Design(two_arms.sentences, support.of_two_arms),
    Kind.SEVERAL_ARMS: Design(
        several_arms.sentences,
        support.of_several_arms,
        several_arms.at_a_glance,
        several_arms.effects,
        several_arms.all_pairs,
    ),
    Kind.DOSE: Design(dose.sentences, support.of_a_dose, doses.figure_if_bent),
    Kind.EMULATED: Design(
        trial.sentences, support.of_two_arms, trial.at_a_glance, lambda own: [trial.question(own)]
    ),
}


def design(results: Results) -> Design:
    """That of this study."""
    return _DESIGNS[kind_of(results)]
