import pytest

from tauforest.dag.digest import code_digest, dependencies

FILES = {
    "__init__.py": "HOME = {'Thing': 'public'}",
    "public.py": "",
    "fit.py": "from .core import grow\ndef later():\n    import lib.lazy",
    "lazy.py": "TEMPLATE = 'outer.html'",
    "core/__init__.py": "",
    "core/grow.py": "from ..shared import x",
    "core/unused.py": "",
    "shared.py": "x = 1",
    "figure.py": "y = 1",
    "templates/outer.html": "{% include 'inner.html' %}",
    "templates/inner.html": "",
    "templates/other.html": "",
}


def project(folder, script="from lib.fit import later", **changes):
    for name, text in (FILES | changes).items():
        (folder / "lib" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "lib" / name).write_text(text)
    (folder / "script.py").write_text(script)
    return folder / "script.py", folder / "lib"


def test_follows_relative_lazy_and_template_dependencies(tmp_path):
    names = {path.name for path in dependencies(*project(tmp_path))}
    modules = {"script.py", "fit.py", "lazy.py", "__init__.py", "grow.py", "shared.py"}
    assert names == modules | {"outer.html", "inner.html"}


def test_follows_the_lazy_public_api(tmp_path):
    assert tmp_path / "lib/public.py" in dependencies(*project(tmp_path, "from lib import Thing"))


@pytest.mark.parametrize(
    ("name", "text", "reruns"),
    [
        ("shared.py", "x = 2", True),
        ("templates/inner.html", "new", True),
        ("shared.py", "x = 1  # a comment", False),
        ("figure.py", "y = 2", False),
        ("__init__.py", "", False),
    ],
)
def test_digest_changes_only_with_used_code(tmp_path, name, text, reruns):
    before = code_digest(*project(tmp_path / "before"))
    after = code_digest(*project(tmp_path / "after", **{name: text}))
    assert (before != after) == reruns


def test_one_entry_of_a_dict_is_digested_apart_from_the_others(tmp_path):
    def digest(folder, text):
        return code_digest(*project(tmp_path / folder, **{"shared.py": text}), only=("ALL", "a"))

    before = digest("before", "ALL = {'a': f(1)}")
    assert digest("added", "ALL = {'a': f(1), 'b': f(2)}") == before
    assert digest("edited", "ALL = {'a': f(2)}") != before
