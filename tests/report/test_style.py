"""Saving figures without needless work."""

import pandas as pd
from made_up_tables import COVARIATES, registry
from matplotlib import rc_context
from matplotlib.figure import Figure

from tauforest import ModelForest
from tauforest.report import effect_figures
from tauforest.report.style import save_figure, settle_layout, styled


def test_a_settled_figure_is_not_laid_out_again_for_each_file(tmp_path):
    with styled():
        figure = Figure(figsize=(2, 1))
        figure.subplots().set_ylabel("Survival")
    settle_layout(figure)
    position = figure.axes[0].get_position().bounds
    save_figure(figure, tmp_path / "f.png", tmp_path / "f.pdf")
    assert figure.get_layout_engine() is None
    assert figure.axes[0].get_position().bounds == position


def test_an_embedded_font_has_its_letters_but_no_rules_for_placing_them(tmp_path):
    with styled():
        figure = Figure(figsize=(2, 1))
        figure.text(0, 0, "AVERAGE office")
    with rc_context({"pdf.compression": 0}):
        save_figure(figure, tmp_path / "f.pdf")
    content = (tmp_path / "f.pdf").read_bytes()
    assert b"glyf" in content
    assert b"GPOS" not in content


def test_the_figures_of_effects_take_the_rows_of_the_library_s_tables():
    table = registry(200)
    forest = ModelForest(n_estimators=10).fit(table[COVARIATES], table["score"], table["drug"])
    overall, effects = (
        forest.average_effect().row(),
        pd.DataFrame({"calibrated": forest.oob_effect_}),
    )
    by_sex = forest.subgroup_effects(table["sex"])
    figure = effect_figures.interval_figure(
        {"Sex": by_sex.to_dict("index")}, forest.scale_, overall
    )
    drawn = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "s"]
    assert drawn == list(by_sex["estimate"])
    for figure in (
        effect_figures.spread_figure(effects, forest.scale_, overall),
        effect_figures.dependence_figure(table[["age"]], effects, forest.scale_, overall),
    ):
        assert any(overall["estimate"] in line.get_xydata() for line in figure.axes[0].lines)
