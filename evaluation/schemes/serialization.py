"""Converts schemes to and from the JSON objects of the database and `challenge.toml`."""

from typing import Any

from irmaboard.evaluation.irma.code_table import CodeTable, get_builtin_code_table
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.code import CodeScheme
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme


def serialize_scheme(scheme: Scheme) -> dict[str, Any]:
    """Return the stored form of `scheme`. Its keys must not change.

    It always has `name`. An IRMA scheme has `irma`, and any other may have `clutter`. The labels
    are defined by `table` (omitted for the built-in one), `paths`, or `classes` and `ordered`.
    `multilabel` and `costs` are present only if set.
    """
    stored: dict[str, Any] = {"name": scheme.name}
    if scheme.is_irma:
        stored["irma"] = True
    elif scheme.clutter:
        stored["clutter"] = scheme.clutter
    if isinstance(scheme, CodeScheme) and scheme.table != get_builtin_code_table():
        stored["table"] = scheme.table.to_json()
    elif isinstance(scheme, TreeScheme) and not scheme.is_irma:
        stored["classes" if scheme.flat else "paths"] = list(scheme.classes)
    if isinstance(scheme, TreeScheme) and scheme.flat and not scheme.is_irma:
        stored["ordered"] = scheme.has_declared_order
    if scheme.is_multilabel:
        stored["multilabel"] = True
    if scheme.costs is not None:
        stored["costs"] = scheme.costs
    return stored


def deserialize_scheme(stored: dict[str, Any]) -> Scheme:
    """Return the scheme for which `serialize_scheme` gave `stored`."""
    scheme = _build_scheme(stored)
    scheme.costs = stored.get("costs")
    return scheme


def _build_scheme(stored: dict[str, Any]) -> Scheme:
    name, clutter = stored["name"], stored.get("clutter")
    table = CodeTable.from_json(stored["table"]) if "table" in stored else get_builtin_code_table()
    if stored.get("irma"):
        return next(scheme for scheme in build_irma_schemes(table) if scheme.name == name)
    if stored.get("multilabel"):
        paths = stored.get("classes") or stored["paths"]
        multilabel_scheme = MultiLabelScheme(name, paths, flat="classes" in stored)
        multilabel_scheme.has_declared_order = stored.get("ordered", False)
        return multilabel_scheme
    if "classes" in stored:
        scheme = FlatScheme(name, stored["classes"], clutter=clutter)
        scheme.has_declared_order = stored.get("ordered", False)
        return scheme
    if "paths" in stored:
        return TreeScheme(name, stored["paths"], clutter=clutter)
    return CodeScheme(name, table, clutter=clutter)
