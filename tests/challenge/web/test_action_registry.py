"""The registry lists every action that the apps define."""

from importlib import import_module
from pkgutil import walk_packages

from irmaboard import challenge
from irmaboard.challenge.web.action_registry import ACTIONS
from irmaboard.challenge.web.actions import Action


def list_defined_actions():
    """Return (qualified name, action) for each Action in an `actions` module or package."""
    modules = walk_packages(challenge.__path__, f"{challenge.__name__}.")
    return [
        (f"{module.name}.{name}", value)
        for module in modules
        if "actions" in module.name.split(".")
        for name, value in vars(import_module(module.name)).items()
        if isinstance(value, Action)
    ]


def test_every_defined_action_is_registered_under_a_unique_name():
    defined_actions = list_defined_actions()
    assert [
        name for name, action in defined_actions if ACTIONS.get(action.name) is not action
    ] == []
    assert {action.name for _, action in defined_actions} == ACTIONS.keys()
