"""An analysis of every design, on made-up tables. Any release from 0.2.0 can run this file."""

import made_up_tables as tables
from made_up_tables import COMPETING, SURVIVAL


def _with_gaps():
    table = tables.registry(500).assign(ward=lambda table: table.index % 25)
    return table.assign(cured=table.cured.mask(table.index % 7 == 0))


#: Per analysis: what makes its table, and the options beside `made_up_tables.USUAL`.
ANALYSES = {
    "survival": (
        lambda: tables.registry(500),
        SURVIVAL | {"better": "higher", "compare": ["robinson"], "more_horizons": [200]},
    ),
    "missing": (
        _with_gaps,
        {"family": "binomial", "outcome": "cured", "cluster": "ward", "better": "higher"},
    ),
    "arms": (tables.three_arms, {"control": "usual care", "better": "higher"}),
    "dose": (tables.dosed, {"treatment": None, "dose": "mg"}),
    "causes": (lambda: tables.two_causes(on_relapse=-0.6)[0], COMPETING | {"better": "higher"}),
    "imputed": (
        lambda: tables.imputed(tables.registry(300), m=2),
        {"family": "ordinal", "outcome": "grade", "levels": ["low", "medium", "high"]}
        | {"imputation": ".imp", "id": ".id", "better": "higher"},
    ),
}


def analysed(name, out):
    make_table, options = ANALYSES[name]
    return tables.analysed(make_table(), out, **options)


def leaves(value, path=""):
    """The values in nested dicts and lists, by their paths."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for k, item in items for where, leaf in leaves(item, f"{path}/{k}").items()}
