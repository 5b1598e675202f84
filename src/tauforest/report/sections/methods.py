"""What was done, in words to paste into a paper; and all that is needed to do it again."""

from collections.abc import Iterator

import yaml

from tauforest import __version__
from tauforest.analysis.analysed import Analysed
from tauforest.analysis.results import Results
from tauforest.estimates.estimand import By, Statistic
from tauforest.report import advice, causes, dose, outcome, population, repeats, trial, wording
from tauforest.report.answers import is_ranked, main_scale
from tauforest.report.blocks import Block, Items, Text
from tauforest.report.page import versions
from tauforest.report.summary import settings_in_use
from tauforest.report.terms import say, terms

REFERENCES = {
    "forests": "Dandl S, Bender A, Hothorn T. Heterogeneous treatment effect estimation for "
    "observational data using model-based forests. Stat Methods Med Res 2024;33:392-413.",
    "scores": "Robins JM, Rotnitzky A, Zhao LP. Estimation of regression coefficients when some "
    "regressors are not always observed. J Am Stat Assoc 1994;89:846-866.",
    "causes": "Putter H, Fiocco M, Geskus RB. Tutorial in biostatistics: competing risks and "
    "multi-state models. Stat Med 2007;26:2389-2430.",
    "incidence": "Ozenne BMH, Scheike TH, Stærk L, Gerds TA. On the estimation of average "
    "treatment effects with right-censored time to event outcome and competing risks. Biom J "
    "2020;62:751-763.",
    "overlap": "Li F, Li F. Propensity score weighting for causal inference with multiple "
    "treatments. Ann Appl Stat 2019;13:2389-2415.",
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat "
    "1979;6:65-70.",
    "partial": "Robinson PM. Root-N-consistent semiparametric regression. Econometrica "
    "1988;56:931-954.",
    "path": "Kent DM, Paulus JK, van Klaveren D, et al. The Predictive Approaches to Treatment "
    "effect Heterogeneity (PATH) Statement. Ann Intern Med 2020;172:35-45.",
    "ranking": "Yadlowsky S, Fleming S, Shah N, Brunskill E, Wager S. Evaluating treatment "
    "prioritization rules via rank-weighted average treatment effects. J Am Stat Assoc "
    "2025;120:38-51.",
    "rule": "Athey S, Wager S. Policy learning with observational data. Econometrica "
    "2021;89:133-161.",
    "emulation": "Hernán MA, Robins JM. Using big data to emulate a target trial when a randomized "
    "trial is not available. Am J Epidemiol 2016;183:758-764.",
    "sequential": "Bang H, Robins JM. Doubly robust estimation in missing data and causal "
    "inference models. Biometrics 2005;61:962-973.",
    "markers": "Krzykalla J, Benner A, Kopp-Schneider A. Tree-based exploratory identification of "
    "predictive biomarkers in observational data. arXiv:2212.08460 (2022).",
    "pooling": "Barnard J, Rubin DB. Small-sample degrees of freedom with multiple imputation. "
    "Biometrika 1999;86:948-955.",
    "pooled_tests": "Li KH, Meng XL, Raghunathan TE, Rubin DB. Significance levels from repeated "
    "p-values with multiply-imputed data. Stat Sin 1991;1:65-92.",
    "e_value": "VanderWeele TJ, Ding P. Sensitivity analysis in observational research: "
    "introducing the E-value. Ann Intern Med 2017;167:268-274.",
    "benchmarks": "Cinelli C, Hazlett C. Making sense of sensitivity: extending omitted variable "
    "bias. J R Stat Soc B 2020;82:39-67.",
}

#: A sentence without its full stop, and the key of its reference, if it has one.
Sentence = tuple[str, str | None]


def methods(results: Results) -> Iterator[Block]:
    """A paragraph that mentions only what this analysis did."""
    yield from paragraph([*_the_model(results), *_the_questions(results), *closing(results)])


def paragraph(sentences: list[Sentence]) -> Iterator[Block]:
    """The sentences with numbered references, and then those."""
    keys = [key for _, key in sentences if key]
    marked = (f"{text} [{keys.index(key) + 1}]." if key else f"{text}." for text, key in sentences)
    yield Text(" ".join(marked))
    yield Items([REFERENCES[key] for key in keys], is_numbered=True)


def closing(results: Analysed) -> Iterator[Sentence]:
    """Missing data, weights, intervals and software."""
    cohort = results.cohort
    if count := cohort.about.n_imputations:
        yield (
            (
                f"Each of {count} imputations of the missing values was analysed on its own, and "
                "estimates were pooled by Rubin's rules, with small-sample degrees of freedom"
            ),
            "pooling",
        )
        yield (
            (
                "The test of heterogeneity rests on pooled slopes, and other tests of several "
                "contrasts were pooled by the rule D2"
            ),
            "pooled_tests",
        )
    elif cohort.X.isna().any(axis=None):
        yield "Missing covariate values were modelled as missing, and not imputed", None
    if not cohort.observed.all():
        yield (
            (
                "Patients with an outcome were weighted by the inverse of their chance of one, "
                "assuming that outcomes are missing at random"
            ),
            None,
        )
    if cohort.weights is not None:
        yield "All estimates use the sampling weights", None
    if "strata" in cohort.about.roles:
        yield (
            "The strata were adjusted for, and standard errors are those of a stratified sample",
            None,
        )
    robust = "robust" if cohort.groups is None else "cluster-robust"
    yield f"Intervals of averages are {robust} 95% confidence intervals", None
    yield f"We used tauforest {__version__}", None


def provenance(results: Analysed) -> Iterator[Block]:
    """The file, the settings and the versions."""
    about = results.cohort.about
    yield Text(
        f"Each table is in tables/ as CSV, and each figure in figures/. The SHA-256 hash of "
        f"{about.file_name}, and the settings:"
    )
    settings = yaml.safe_dump(
        settings_in_use(results), sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    yield Text(f"{about.sha256}\n\n{settings}", "code")
    yield Text(", ".join(f"{name} {number}" for name, number in versions().items()) + ".")


def _the_model(results: Results) -> Iterator[Sentence]:
    about, settings = results.cohort.about, results.settings
    names = wording.listed(map(results.labels.name, results.cohort.X))
    if (count := results.cohort.X.shape[1]) > 12:
        names = f"the {count} covariates in the baseline table"
    arms, chance = wording.listed(results.cohort.arms.values()), terms(results).chance
    aim = say(terms(results).aim, results, outcome=outcome.outcome_name(results), arms=arms)
    yield f"We {aim} in {repeats.size(results.cohort)}, adjusting for {names}", None
    if about.emulation is not None:
        yield trial.question(results).removesuffix("."), "emulation"
        yield (
            (
                "Departures from a strategy and loss to follow-up were allowed for by bounded "
                "weights and sequential regression, both cross-fitted on the history"
            ),
            "sequential",
        )
    modelled = f"The {chance} and the prognosis were"
    if settings.chance is not None:
        modelled = f"The chance of treatment was {outcome.lot(results)}. The prognosis was"
    elif name := settings.roles.get("propensity"):
        modelled = f"The chance of treatment was given, as {name}. The prognosis was"
    yield f"{modelled} estimated by stacked models, with each patient left out", None
    learner = (
        f"Each patient's {results.scale.name} was estimated under "
        f"{wording.model_name(settings.family)} with Robinson's orthogonalisation, by a weighted "
        "mean of a Bayesian sum of small trees and risk scores, a sparse additive model and a "
        "model-based forest, which shrinks towards one effect for all"
    )
    yield learner, None
    yield "That mean is tauforest's own; its forest is that of Dandl and others", "forests"
    if names := ", ".join(map(results.labels.name, settings.names("modifiers"))):
        yield (
            f"Effects given the modifiers that were specified in advance ({names}) come from a "
            "penalised regression of the patients' scores",
            None,
        )
    if about.causes:
        values = "; ".join(causes.value_name(v, about, results.labels) for v in about.competing)
        shared = ", and the rare ones shared one" if len(about.causes[-1]) > 1 else ""
        yield f"Competing events ({values}) had such cause-specific models too{shared}", None
        yield (
            (
                "Cumulative incidences come from all causes' models, and crude ones from the "
                "Aalen-Johansen estimator"
            ),
            "causes",
        )
    if _has(results, Statistic.JOINT_TEST):
        yield from _of_several_arms(results)
    elif not results.relative(Statistic.HETEROGENEITY_TEST).reason:
        yield "Heterogeneity was judged by one global test over all covariates", None


def _has(results: Results, statistic: Statistic) -> bool:
    return any(key.statistic is statistic for key in results.table)


def _of_several_arms(results: Results) -> Iterator[Sentence]:
    one_fit = (
        f"Each arm was compared with {results.cohort.about.control} in one fit, and all overall "
        "effects were weighted to one population by generalised overlap weights"
    )
    yield one_fit, "overlap"
    yield (
        "The arms were compared by one Wald test, and heterogeneity was judged by one global test "
        "over all arms and covariates",
        None,
    )
    yield (
        "Where stated, p-values were adjusted for the number of arms or pairs by Holm's method; "
        "intervals were not",
        "holm",
    )


def _of_a_dose(results: Results) -> Iterator[Sentence]:
    spline = (
        "For the dose-response curve we added a natural cubic spline in the dose, with each column "
        "centred on its expectation given the covariates, and averaged the predictions over all "
        "patients"
    )
    yield spline, "partial"
    if not results.relative(Statistic.LINEARITY_TEST).reason:
        yield "Linearity was judged by a Wald test of the spline's curved terms", None


def _the_questions(results: Results) -> Iterator[Sentence]:
    findings, scale = results.findings, main_scale(results)
    if dose.curve(results):
        yield from _of_a_dose(results)
    elif results.comparisons[0].tau.but(measure=findings.measure) in results.table and scale:
        among = f" among {population.who(results)}"
        censoring = ", with weights for censoring" if "time" in results.cohort.about.roles else ""
        source = outcome.curve_terms(results).scores
        yield f"Differences in {scale.name}{among} are doubly robust{censoring}", source
    if any(key.group and key.group.by is By.BASELINE_RISK for key in results.table):
        yield "We estimated effects on both scales by quarter of predicted baseline risk", "path"
    if findings.subgroups:
        yield (
            (
                f"We examined subgroups of {len(findings.subgroups)} covariates, with tests of "
                "interaction that are not adjusted for multiplicity"
            ),
            None,
        )
    if any(comparison.gap for comparison in results.comparisons):
        yield (
            "Who benefits was judged by quarters of predicted benefit, held out in repeated "
            "five-fold splits, and by a global test of one absolute effect",
            None,
        )
    if results.markers.importance:
        yield "Covariates were screened for effect modification with predMOB", "markers"
    if any(map(is_ranked, results.comparisons)):
        yield "The ranking of patients was judged on held-out folds by AUTOC and Qini", "ranking"
    if advice.rule_value(results):
        yield (
            (
                "A treatment rule of at most two questions was sought by exact search over binned "
                "covariates, and valued by five-fold cross-validation"
            ),
            "rule",
        )
    if any(arm.e_value for arm in findings.arms) and results.settings.chance is None:
        yield "We report the E-value for unmeasured confounding", "e_value"
    if any(arm.sensitivity for arm in findings.arms):
        yield "Its possible bias was benchmarked against the measured covariates", "benchmarks"
