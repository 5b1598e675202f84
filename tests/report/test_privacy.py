"""Nothing that is meant to be shared gives a patient away."""

import re

import numpy as np
import pytest
from made_up_tables import SURVIVAL, analysed, registry
from matplotlib.collections import Collection
from matplotlib.lines import Line2D
from matplotlib.text import Text

from tauforest.analysis.balance import balance_tables
from tauforest.analysis.results import Results
from tauforest.report.analysis import analysis_page
from tauforest.report.analysis_figures import figures

N = 500
RANDOM = np.random.default_rng(1)
# Six digits, which no rounded number shares by chance.
D = registry(N).assign(
    bmi=RANDOM.uniform(200, 400, N).round(2) + 0.007,
    days=lambda d: (d["days"] + 100 + RANDOM.random(N)).round(2) + 0.003,
    drug=lambda d: d["drug"] * (d["bmi"] < 370),
)
D.loc[D.index[D["drug"] == 1][:3], "sex"] = "diverse"
D.loc[[7, 8], "drug"] = np.nan
SECRETS = np.r_[D["bmi"], D["days"]]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return analysed(D, tmp_path_factory.mktemp("private"), **SURVIVAL, better="higher")


def secrets_among(numbers):
    numbers = np.unique(np.asarray(numbers, float))
    return numbers[(np.abs(numbers[:, None] - SECRETS) < 1e-6).any(axis=1)].tolist()


def numbers_in(text):
    text = re.sub(r'"data:image[^"]*"', "", text).replace(",", " ")
    return [float(number) for number in re.findall(r"\d+\.\d+", text)]


def test_the_search_finds_what_the_library_s_own_warning_quotes(results):
    assert secrets_among(numbers_in(str(results.forest.overlap_)))


def test_no_text_holds_a_patient_s_value_or_time(results):
    folder = results.folder
    others = [*folder.glob("logs/*"), *folder.glob("tables/*")]
    for path in [folder / "report.html", folder / "summary.json", *others]:
        assert secrets_among(numbers_in(path.read_text(encoding="utf-8"))) == [], path.name
    assert "bmi above about" in " ".join(results.summary["warnings"])


def test_no_figure_is_drawn_through_a_patient_s_value_or_time(results):
    drawn = dict(figures(results))
    assert "kaplan-meier" in drawn
    for name, figure in drawn.items():
        points = [line.get_xydata() for line in figure.findobj(Line2D)]
        for shapes in figure.findobj(Collection):
            points += [shapes.get_offsets(), *(path.vertices for path in shapes.get_paths())]
        texts = " ".join(text.get_text() for text in figure.findobj(Text))
        assert secrets_among([*np.concatenate(points).ravel(), *numbers_in(texts)]) == [], name


def test_no_standardised_difference_gives_a_small_count_away(results):
    before = balance_tables(results)[0]["before"]
    largest = D["sex"][D["drug"] == 1].mode()[0]
    assert before[["sex: (other)", f"sex: {largest}"]].isna().all() and before["age"] > 0


def small_counts(html):
    return re.findall(r"<td[^>]*>([1-4])(?: \(\d+%\)|\s/\s\d+)?</td>", html)


def test_small_counts_are_shown_only_on_request(results):
    assert small_counts((results.folder / "report.html").read_text(encoding="utf-8")) == []
    assert results.summary["left_out"]["drug missing"]["unknown"] is None
    assert results.summary["n_rows"] is None  # less n_used, it would give the two away
    exact = Results.load(results.folder, results.settings.model_copy(update={"exact_counts": True}))
    assert {"2", "3"} <= set(small_counts(analysis_page(exact, {})))
