import pandas as pd
from matplotlib.figure import Figure

from tauforest.report.page import _TEMPLATES, Section, page
from tauforest.report.papers.latex import latex_table
from tauforest.report.style import save_figure, styled


def test_text_stays_text():
    template = _TEMPLATES.from_string("{% import 'macros.html' as m %}{{ m.table(frame, text) }}")
    body = template.render(frame=pd.DataFrame({"<b>": ["<b>"]}), text="<b>")
    html = page("<b>", [Section("<b>", body)], lead="<b>")
    assert "<b>" not in html
    assert "<td>&lt;b&gt;</td>" in html


def test_figures_take_dollar_signs_and_carry_no_date(tmp_path):
    with styled():
        figure = Figure()
        figure.subplots().set_title(r"$\not_maths{$")
    save_figure(figure, tmp_path / "figure.pdf")
    assert b"CreationDate" not in (tmp_path / "figure.pdf").read_bytes()


def test_latex_escapes_cells_headers_and_caption():
    latex = latex_table(pd.DataFrame({"a_b": ["5% & more"]}), "95% of x_1")
    assert r"a\_b" in latex
    assert r"5\% \& more" in latex
    assert r"\caption{95\% of x\_1}" in latex
