"""The public names explain themselves, and a class's name says which class is meant."""

import ast
import doctest
import inspect
from collections import defaultdict
from enum import Enum

import pytest
from released import PUBLIC, ROOT, described


def callables(thing):
    """A public function or constructor, and the public methods that we wrote."""
    if not (inspect.isclass(thing) and issubclass(thing, Enum | Exception)):
        yield thing
    for name, member in inspect.getmembers(thing, inspect.isroutine):
        is_ours = (getattr(member, "__module__", None) or "").startswith("jumpforest")
        if is_ours and not name.startswith("_"):
            yield member


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_is_described(name):
    missing = {}
    for function in callables(PUBLIC[name]):
        docstring = inspect.getdoc(function)
        wanted = inspect.signature(function).parameters.keys() - {"self"}
        if not docstring or wanted - described(docstring):
            missing[function.__name__] = sorted(wanted - described(docstring))
    assert not missing


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing = PUBLIC[name]
    namespace = dict(vars(inspect.getmodule(thing)))
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), namespace, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert result.attempted > 0
    assert result.failed == 0


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for folder in ("engine", "explorer", "benchmarks", "tests"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ClassDef):
                    places[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert not {name: paths for name, paths in places.items() if len(paths) > 1}
