import warnings
from pathlib import Path

import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

from tauforest.report import style
from tauforest.report.fonts import drawable, tags
from tauforest.report.style import save_figure, styled


@pytest.mark.parametrize("label", ["年龄 (age)", "治療群", "나이", "возраст", "\U00013000 none"])
def test_a_label_is_drawn_or_tagged_but_never_a_row_of_boxes(label, tmp_path):
    with styled():
        figure = Figure(figsize=(2, 1))
        figure.text(0, 0, shown := drawable(label))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # matplotlib warns of each glyph that it lacks
        save_figure(figure, tmp_path / "f.png", tmp_path / "f.pdf")
    for tag, text in tags(label).items():
        shown = shown.replace(tag, text)
    assert shown == label


def test_a_fallback_font_without_a_bold_face_is_not_logged(tmp_path, monkeypatch, caplog):
    # Matplotlib comes with cmr10, in one weight only.
    monkeypatch.setattr(style, "font_families", lambda: ["DejaVu Sans", "cmr10"])
    with styled():
        figure = Figure(figsize=(2, 1))
        figure.text(0, 0, "age", weight="bold")
    save_figure(figure, tmp_path / "f.png", tmp_path / "f.pdf")
    assert "findfont" not in caplog.text


@pytest.mark.parametrize("weight", ["normal", "bold"])
def test_common_letters_come_from_the_small_font(weight):
    with styled():
        path = font_manager.findfont(font_manager.FontProperties(weight=weight))
    assert Path(path).name == {"normal": "400.ttf", "bold": "700.ttf"}[weight]
