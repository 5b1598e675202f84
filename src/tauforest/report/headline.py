"""The question and its answers, for the first screen, the console and the summary."""

from tauforest.analysis.results import Results
from tauforest.report import answers, benefit, further, outcome, population, withheld
from tauforest.report.designs import design
from tauforest.report.terms import say, terms


def question(results: Results) -> str:
    """The population, the strategies, the outcome and any time, in one sentence."""
    scale = answers.main_scale(results) if results.findings.measures else None
    what = scale.name if scale else outcome.outcome_name(results)
    between = say(terms(results).between, results, treated=outcome.other_arms(results))
    return f"In {population.who_exactly(results)}: how does {what} differ {between}?"


def first_answers(results: Results) -> dict[str, str]:
    """Those of the first screen, each by its few words, in the order to read them."""
    if withheld.is_all_withheld(results):
        return withheld.nothing_to_show(results)
    sentences = design(results).sentences(results) | {
        "Harms": further.harms(results),
        benefit.question(results): benefit.verdict(results),
        terms(results).advice: design(results).advice(results),
    }
    return {lead: text for lead, text in sentences.items() if text}


def further_answers(results: Results) -> dict[str, str]:
    """Those that follow it."""
    if withheld.is_all_withheld(results):
        return {}
    sentences = design(results).more(results) | {
        "Negative controls": further.negative_controls(results)
    }
    return {lead: text for lead, text in sentences.items() if text}


def headline(results: Results) -> list[str]:
    """All of it as paragraphs, with what the page has in a table, and the grade's words."""
    answered, graded = first_answers(results) | further_answers(results), benefit.question(results)
    if withheld.is_all_withheld(results):
        return list(answered.values())
    texts = [f"{lead}. {text}" if lead == graded else text for lead, text in answered.items()]
    return [question(results), *design(results).in_words(results), *texts]
