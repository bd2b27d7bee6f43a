"""The names that `irmaboard` exports, and their documented examples."""

import doctest
from pathlib import Path

import irmaboard


def test_all_exported_names_resolve():
    assert all(getattr(irmaboard, name) for name in irmaboard.__all__)


def test_internal_functions_are_not_exported():
    assert not hasattr(irmaboard, "evaluate_run")


def test_package_docstring_example_passes():
    assert doctest.testmod(irmaboard) == (0, 2)


def test_documentation_examples_pass(monkeypatch, tmp_path):
    path = Path(__file__).parents[2] / "docs/python.md"
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert results.attempted > 0
    assert results.failed == 0
