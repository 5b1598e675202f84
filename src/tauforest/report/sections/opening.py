"""The first screen, and what follows it before the appendix."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.groups import measure_by_group
from tauforest.analysis.results import Results
from tauforest.report import benefit, fonts, outcome, withheld
from tauforest.report.blocks import Block, Items, Text
from tauforest.report.designs import design
from tauforest.report.headline import first_answers, further_answers, question
from tauforest.report.limits import limits
from tauforest.report.sections.overall import adjusted_curves
from tauforest.report.terms import pooling_terms, say, terms

_MOST_LIMITS, _MOST_WORDS = 5, 220  # outside the appendix


def opening(results: Results) -> Iterator[Block]:
    """The question, the answers beside one figure, and what most limits trust in them."""
    if withheld.is_all_withheld(results):
        yield from answered(first_answers(results), [], results)
        return
    verdict, answers = benefit.question(results), first_answers(results)
    yield Text(question(results), "lead")
    yield from design(results).at_a_glance(results)
    for lead, text in answers.items():
        if lead == verdict:
            yield from design(results).figure(results)
        yield Text(text, "note" if lead == verdict else "plain", f"{lead}.")
    yield Text(limits(results)[0], "warning", "What most limits trust.")


def further_findings(results: Results) -> Iterator[Block]:
    """The answers for which the first screen has no room, and the adjusted curves."""
    yield from (Text(text, lead=f"{lead}.") for lead, text in further_answers(results).items())
    yield from adjusted_curves(results)


def further_limits(results: Results) -> Iterator[Block]:
    """The next gravest, and the assumptions."""
    if shown := _limits(results)[0]:
        yield Items(shown)
    yield from assumptions(results)
    if not results.settings.better and measure_by_group(results.findings):
        hint = (
            "If the arms are a choice, say which way is good with --better, to get a rule for it."
        )
        yield Text(hint + outcome.curve_terms(results).which_is_better, "caption")


def remaining_limits(results: Results) -> Iterator[Block]:
    """For the appendix."""
    if rest := _limits(results)[1]:
        yield Items(rest)
    yield from _notes(results)


def _limits(results: Results) -> tuple[list[str], list[str]]:
    """All but the first: those for which there is room, and the others."""
    _, *texts = limits(results)
    count = sum(
        words <= _MOST_WORDS for words in accumulate(len(t.split()) for t in texts[:_MOST_LIMITS])
    )
    return texts[:count], texts[count:]


def answered(
    sentences: dict[str, str], warnings: Iterable[str], results: Analysed
) -> Iterator[Block]:
    """For a report without an appendix: the answers, then the warnings and the assumptions."""
    for lead, text in sentences.items():
        yield Text(text, lead=f"{lead}.")
    for text in [*map(results.disclosure.sentence, results.cohort.about.warnings), *warnings]:
        yield Text(text, "warning")
    yield from assumptions(results)
    yield from _notes(results)


def assumptions(results: Analysed) -> Iterator[Text]:
    """What the user said, and can check."""
    basis = f"The results are causal only if the covariates {terms(results).basis}."
    if results.settings.chance is not None:
        basis = f"Treatment was taken to be randomised, with a chance of {outcome.lot(results)}."
    basis += say(pooling_terms(results).basis, results)
    better = outcome.what_is_better(results) if results.settings.better else None
    yield Text(" ".join(filter(None, [better, basis, results.settings.source])), "caption")


def _notes(results: Analysed) -> Iterator[Text]:
    if note := withheld.parts_withheld(results):
        yield Text(note, "caption")
    if tags := _tags(results):
        yield Text(
            "No font on the machine that drew the figures has some of the labels' characters, so "
            "the figures show a tag in their place: "
            + "; ".join(f"{tag} is {text}" for tag, text in tags.items())
            + ". To see the labels, install a font such as Noto Sans CJK, and run this again.",
            "note",
        )


def _tags(results: Analysed) -> dict[str, str]:
    """The labels that figures may show and that no installed font has, by their tags."""
    cohort, about = results.cohort, results.cohort.about
    labels = [*cohort.arms.values(), about.event, results.settings.time_unit]
    labels += map(results.labels.with_unit, [*about.roles.values(), *cohort.X])
    for name in cohort.X.select_dtypes("category"):
        labels += list(results.covariate(name).cat.categories)
    if isinstance(cohort.y, pd.Series) and cohort.y.dtype == "category":
        labels += list(cohort.y.cat.categories)
    return fonts.tags(" ".join(filter(None, labels)))
