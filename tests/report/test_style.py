"""Saving figures without needless work."""

from matplotlib import rc_context
from matplotlib.figure import Figure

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
