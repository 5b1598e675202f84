"""What a reader sees before unfolding anything, in every design."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from golden_folders import ANALYSES
from histories import cohort
from made_up_tables import SURVIVAL, analysed, registry, three_arms, two_causes
from scipy.special import expit

from tauforest.report.analysis import analysis_document
from tauforest.report.blocks import Bars, Flow, Plot, Table, Text


def with_everything():
    table, _ = two_causes(900, on_relapse=lambda age: -1.5 * (age > 60), on_death=1.0)
    rng = np.random.default_rng(0)
    return table.assign(bleed=rng.binomial(1, 0.2, 900), sprain=rng.binomial(1, 0.3, 900))


def started():
    _, rows = cohort("competing", 500)
    return pd.concat([rows.X, rows.y], axis=1).assign(drug=np.asarray(rows.treatment))


def ten_arms():
    table = three_arms(2000)
    return table.assign(
        drug=table["drug"]
        + np.where(table["drug"] == "usual care", "", (table.index % 4).astype(str))
    )


PROTOCOL = {"harm": ["bleed"], "negative_control": ["sprain"], "rule": "age > 50", "score": "age"}
INTERVALS = {"time": "time", "event": "event", "entry": "entry", "id": "id", "covariates": []}
DESIGNS = ANALYSES | {
    "protocol": (
        with_everything,
        ANALYSES["causes"][1] | PROTOCOL | {"modifiers": ["age", "sex", "bmi"]},
    ),
    "trial": (
        started,
        SURVIVAL | INTERVALS | {"event_value": 1, "competing": [2], "better": "higher"},
    ),
    "many arms": (
        ten_arms,
        SURVIVAL | {"control": "usual care", "better": "higher", "modifiers": ["sex"]},
    ),
}


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tauforest.report.document.save_plots", lambda plots, folder: {})
        yield lambda table, **options: analysed(table, tmp_path_factory.mktemp("out"), **options)


def words(document):
    html = document.html({}).partition("<body>")[2]
    captions = " ".join(plot.caption for plot in document.blocks(Plot))
    return f"{re.sub('<[^>]*>', ' ', html)} {captions}"


@pytest.mark.parametrize("name", DESIGNS)
def test_the_unfolded_part_is_short_and_opens_with_the_answer(name, analyse):
    make, options = DESIGNS[name]
    document = analysis_document(analyse(make(), **options))
    titles = {title: [Text("")] for title, blocks in document.appendix.items() if blocks}
    unfolded = replace(document, appendix=titles)
    assert len(words(unfolded).split()) <= 1200 and len(unfolded.blocks(Plot)) <= 4
    first, *others = document.opening
    assert re.fullmatch(r"In .*\d patients.*: how does .* differ .*\?", first.text)
    assert any(isinstance(block, Bars | Table) for block in others)
    assert sum(isinstance(block, Plot) for block in others) == 1
    leads = [block.lead for block in others if isinstance(block, Text)]
    assert sum("shown" in lead or "suggested" in lead or "ruled out" in lead for lead in leads) == 1
    assert leads[-1] == "What most limits trust."
    assert document.blocks(Flow) and "protocol" in [table.name for table in document.blocks(Table)]
    for plot in unfolded.blocks(Plot):
        assert plot.draw().axes


def test_out_of_100_is_the_adjusted_outcome(analyse):
    results = analyse(registry(500), family="binomial", outcome="cured")
    (bars,) = analysis_document(results).blocks(Bars)
    expected = results.forest.absolute_effects().iloc[0]
    assert [int(bar.text) for bar in bars.bars] == [
        round(100 * expected[arm]) for arm in ("treated", "control")
    ]


def test_an_exposure_is_not_worded_as_a_treatment(analyse):
    table = registry(900).rename(columns={"drug": "marker"})
    document = analysis_document(analyse(table, **SURVIVAL, treatment="marker"))
    appendix = {k: v for k, v in document.appendix.items() if not k.startswith(("Methods", "Data"))}
    assert (
        re.findall(r".{0,40}(?:treat|NNT).{0,20}", words(replace(document, appendix=appendix)))
        == []
    )


def test_advice_says_that_harms_were_not_weighed(analyse):
    results = analyse(registry(500), better="higher")
    assert "favour treating all. This rests on one outcome: harms were not weighed" in " ".join(
        results.summary["headline"]
    )


def test_one_measure_stands_once_and_a_lack_of_balance_comes_first(analyse):
    table, rng = registry(500), np.random.default_rng(1)
    table["drug"] = rng.binomial(1, expit((table["age"] - 60) / 20))
    results = analyse(table)
    assert (
        " ".join(results.summary["headline"]).count("95% interval") == 2
    )  # the effect and the gap
    results = replace(results, nuisances=replace(results.nuisances, propensity=np.full(500, 0.5)))
    assert re.match(
        r"Even after weighting, the arms differ by 0\.\d+ .* in age",
        analysis_document(results).opening[-1].text,
    )


def test_figures_are_numbered_in_their_order(analyse):
    document = analysis_document(analyse(registry(500), **SURVIVAL))
    html = document.html({plot.name: b"" for plot in document.blocks(Plot)})
    numbers = [int(number) for number in re.findall(r"Figure (\d+)\.", html)]
    assert numbers == list(range(1, len(document.blocks(Plot)) + 1))
