"""Which methods a study compares, and the names of its files."""

from collections.abc import Sequence

from tauforest.studies.methods import is_own

# The first three are the first paper's Tables 2, 3 and 4.
CONTRASTS = [
    ("robinson", "naive"),
    ("robinson_w", "naive"),
    ("robinson", "robinson_w"),
    ("gao", "robinson"),
    ("gao_w", "robinson_w"),
    ("robinson_tau_only", "robinson"),
    ("naive_honest", "naive"),
    ("robinson_w_honest", "robinson_w"),
    ("robinson_honest", "robinson"),
    ("robinson_tau_only_honest", "robinson_tau_only"),
    ("naive_all_scores", "naive_two_scores"),
    ("robinson_w_all_scores", "robinson_w_two_scores"),
    ("robinson_all_scores", "robinson_two_scores"),
    ("robinson_two_scores", "robinson_w_two_scores"),
    ("robinson_all_scores", "robinson_w_all_scores"),
    ("robinson_w_forest_propensity", "robinson_w"),
    ("robinson_forest_propensity", "robinson"),
    ("calibrated", "robinson"),
]


def contrasts_among(methods: Sequence[str]) -> list[tuple[str, str]]:
    """The (numerator, denominator) pairs that these methods allow.

    A user's method is set against each of ours, and against the user's that are listed before it.
    """
    pairs = [pair for pair in CONTRASTS if set(pair) <= set(methods)]
    ordered = sorted(methods, key=is_own)
    return pairs + [
        (method, other)
        for k, method in enumerate(ordered)
        if is_own(method)
        for other in ordered[:k]
    ]


def table_names(study: str, methods: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The file name of each contrast's table."""
    numbered = dict(zip(CONTRASTS, ["table2", "table3", "table4"], strict=False))
    return {
        numbered[pair] if study == "main" and pair in numbered else "_over_".join(pair): pair
        for pair in contrasts_among(methods)
    }


def boxplot_name(study: str) -> str:
    return "figure1" if study == "main" else "boxplots"


def study_files(study: str, methods: Sequence[str]) -> list[str]:
    """The figures and formatted tables of a study, and its part of the report."""
    figures, tables = [boxplot_name(study)], list(table_names(study, methods))
    if set(methods) != {"calibrated"}:
        figures.append("beside_published")
        tables.append("beside_published")
    if "calibrated" in methods:
        figures.append("coverage")
        tables.append("coverage")
    files = [f"{name}.{suffix}" for name in figures for suffix in ("pdf", "png")]
    files += [f"{name}.{suffix}" for name in tables for suffix in ("csv", "tex")]
    return [*files, "section.json"]
