"""LaTeX tables whose cells stay text."""

import pandas as pd


def latex_table(frame: pd.DataFrame, caption: str, labels: int = 1) -> str:
    """A longtable (packages booktabs and longtable) whose first `labels` columns are text."""
    styler = frame.style.hide().format(escape="latex").format_index(escape="latex", axis="columns")
    escaped_caption = pd.DataFrame([caption]).style.hide().hide(axis="columns")
    table = styler.to_latex(
        column_format="l" * labels + "r" * (frame.shape[1] - labels),
        caption=escaped_caption.format(escape="latex").to_string().strip(),
        environment="longtable",
        hrules=True,
    )
    return table.replace("τ", r"$\tau$")  # which pdfLaTeX does not take as text
