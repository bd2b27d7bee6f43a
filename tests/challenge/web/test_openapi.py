"""Names in the OpenAPI document, from which generated clients take their method and class names."""

import json
import re
from pathlib import Path

import pytest
from django.test import Client
from ninja import Schema
from pydantic import ConfigDict

from irmaboard.challenge.web.action_registry import ACTIONS
from irmaboard.challenge.web.openapi import TitledSchemaAPI

#: Names that must not change. Add new ones when they are released.
PUBLISHED_NAMES = json.loads(Path(__file__).with_name("published_openapi_names.json").read_text())


class RenamedSchema(Schema):
    """A docstring for maintainers."""

    model_config = ConfigDict(title="Published")

    count: int


class DerivedSchema(RenamedSchema):
    pass


@pytest.fixture(scope="module")
def document():
    return Client().get("/api/v1/openapi.json").json()


def build_document(*response_schemas):
    """Return the OpenAPI document of an API with one route per item of `response_schemas`."""
    api = TitledSchemaAPI()
    for index, schema in enumerate(response_schemas):
        api.get(f"/{index}", response=schema, operation_id=f"get_{index}")(lambda request: None)
    return api.get_openapi_schema(path_prefix="")


def test_published_operation_ids_are_unchanged(document):
    operation_ids = {
        f"{method.upper()} {path}": operation["operationId"]
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }
    expected_ids = PUBLISHED_NAMES["operation_ids"]
    assert {route: operation_ids.get(route) for route in expected_ids} == expected_ids


def test_published_component_names_are_unchanged(document):
    assert set(PUBLISHED_NAMES["components"]) - document["components"]["schemas"].keys() == set()


def test_every_reference_resolves_to_a_component(document):
    referenced_names = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(document)))
    assert {"Done"} <= referenced_names <= document["components"]["schemas"].keys()


def test_action_is_described_by_its_help_text(document):
    for name, action in ACTIONS.items():
        operation = document["paths"][f"/api/v1/challenges/{{slug}}/{name}"]["post"]
        assert operation["description"] == action.help_text != ""


def test_component_is_named_by_its_title():
    document = build_document(RenamedSchema)
    assert list(document["components"]["schemas"]) == ["Published"]
    assert "RenamedSchema" not in json.dumps(document)


def test_class_docstring_is_not_published():
    assert "maintainers" not in json.dumps(build_document(RenamedSchema))


def test_inherited_title_raises_value_error():
    with pytest.raises(ValueError, match=r"'Published'.*DerivedSchema"):
        build_document(RenamedSchema, DerivedSchema)
