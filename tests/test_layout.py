"""The rules of the source tree that import-linter cannot check."""

import ast
from pathlib import Path

import tauforest
from tauforest.families.links import LINKS
from tauforest.families.registry import FAMILIES

PACKAGE = Path(tauforest.__file__).parent
# The same words for other things: a distance for matching, SPSS's kind of scale, a stored field.
OTHER_MEANINGS = {"distance == 'logit'", "measure == 'ordinal'", "old['kernel'] == 'cox'"}


def comparisons(source):
    """The lines that compare something with the name of a family or a link."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and ast.unparse(node) not in OTHER_MEANINGS
        for side in ast.iter_child_nodes(node)
        for item in getattr(side, "elts", [side])
        if isinstance(item, ast.Constant) and item.value in {*FAMILIES, *LINKS}
    ]


def test_only_families_know_their_names():
    planted = 'f == "cox"\nlink in ("logit", 1)\nmatch f:\n case "normal": pass\nfit("cox")'
    assert comparisons(planted) == [1, 2, 4]
    found = {
        str(path.relative_to(PACKAGE)): lines
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in ("families", "core", "studies", "pipeline")
        and (lines := comparisons(path.read_bytes()))
    }
    assert found == {}


def test_at_most_eight_modules_lie_at_the_top():
    assert len(list(PACKAGE.glob("*.py"))) <= 8
