"""The parts of the report that two arms, several arms and a dose each have in their own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tauforest.analysis.results import Results
from tauforest.report import dose, several_arms, trial, two_arms
from tauforest.report.advice import advice_with_caveats
from tauforest.report.blocks import Block
from tauforest.report.sections import doses, quarters, support
from tauforest.report.terms import Kind, kind_of

Part = Callable[[Results], Iterable[Block]]
Sentences = Callable[[Results], dict[str, str | None]]  # by their few leading words


@dataclass(frozen=True)
class Design:
    """What sets one kind of treatment's report apart, beyond its `terms`."""

    sentences: Sentences  # the first screen's on the overall effect
    more: Sentences  # those that follow the first screen
    common_support: Part
    at_a_glance: Part = two_arms.out_of_100  # above the first screen's sentences
    figure: Part = quarters.figure  # beside them
    advice: Callable[[Results], str | None] = advice_with_caveats
    in_words: Callable[[Results], list[str]] = lambda _: []  # `at_a_glance`, for the console
    all_pairs: Part = lambda _: ()  # above the table of overall effects


_DESIGNS = {
    Kind.TWO_ARMS: Design(two_arms.sentences, two_arms.more, support.of_two_arms),
    Kind.SEVERAL_ARMS: Design(
        several_arms.sentences,
        several_arms.more,
        support.of_several_arms,
        several_arms.at_a_glance,
        in_words=several_arms.effects,
        all_pairs=several_arms.all_pairs,
    ),
    Kind.DOSE: Design(
        dose.sentences, two_arms.more, support.of_a_dose, figure=doses.figure, advice=dose.advice
    ),
    Kind.EMULATED: Design(
        trial.sentences,
        trial.more,
        support.of_two_arms,
        trial.at_a_glance,
        in_words=lambda own: [trial.question(own)],
    ),
}


def design(results: Results) -> Design:
    """That of this study."""
    return _DESIGNS[kind_of(results)]
