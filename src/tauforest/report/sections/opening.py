"""The first screen."""

from collections.abc import Iterable, Iterator

import pandas as pd

from tauforest.analysis.analysed import Analysed
from tauforest.analysis.groups import measure_by_group
from tauforest.analysis.results import Results
from tauforest.report import fonts, outcome, withheld
from tauforest.report.blocks import Block, Text
from tauforest.report.designs import design
from tauforest.report.headline import answered_questions, cautions
from tauforest.report.terms import pooling_terms, say, terms


def opening(results: Results) -> Iterator[Block]:
    """The answers, and what qualifies them."""
    if withheld.is_all_withheld(results):
        yield from answered(answered_questions(results), [], results)
        return
    yield from design(results).at_a_glance(results)
    yield from answered(answered_questions(results), cautions(results), results)
    if not results.settings.better and measure_by_group(results.findings):
        hint = "For a rule on whom to treat, say which way is good: --better higher, or lower."
        yield Text(hint + outcome.curve_terms(results).which_is_better, "caption")


def answered(
    sentences: dict[str, str], warnings: Iterable[str], results: Analysed
) -> Iterator[Block]:
    """Each answer under its question, then the warnings and the assumptions."""
    for question, text in sentences.items():
        yield Text(text, lead=question if question.endswith("?") else f"{question}.")
    for text in [*map(results.disclosure.sentence, results.cohort.about.warnings), *warnings]:
        yield Text(text, "warning")
    basis = (
        "Treatment was not taken to be randomised. The results are causal only if the covariates "
        f"{terms(results).basis}."
    )
    if results.settings.chance is not None:
        basis = f"Treatment was taken to be randomised, with a chance of {outcome.lot(results)}."
    basis += say(pooling_terms(results).basis, results)
    better = outcome.what_is_better(results) if results.settings.better else None
    yield Text(" ".join(filter(None, [better, basis, results.settings.source])), "caption")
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
