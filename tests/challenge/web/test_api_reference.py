"""The API's page lists what the OpenAPI document defines."""

import html
import re

import pytest
from django.test import Client

from irmaboard.challenge.web.api import api
from irmaboard.challenge.web.api_fields import SchemaReader


@pytest.fixture
def page(site):
    return Client().get("/api/v1/docs").text


def get_entry(page, anchor):
    return html.unescape(re.search(rf'<details id="{anchor}">.*?</details>', page, re.DOTALL)[0])


def test_every_route_has_a_form(page):
    paths = api.get_openapi_schema()["paths"]
    expected = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert set(re.findall(r'data-method="(\w+)" data-path="(.+?)"', page)) == expected


def test_every_field_of_every_object_is_listed(page):
    for name, schema in api.get_openapi_schema()["components"]["schemas"].items():
        for field in schema.get("properties", ()):
            assert f"<code>{field}</code>" in get_entry(page, f"object-{name}")


def test_every_fragment_link_has_one_target(page):
    ids = re.findall(r' id="(.+?)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#(.+?)"', page)) <= set(ids)


def test_page_refers_to_no_other_host(page):
    assert not re.search(r'(src|href)="(https?:)?//', page)


def test_command_of_an_upload_sends_a_file(page):
    entry = get_entry(page, "post-challenges-slug-runs")
    assert "/api/v1/challenges/SLUG/runs" in entry and "-F file=@FILE" in entry


def test_example_has_only_the_required_fields():
    properties = {"title": {"type": "string"}, "count": {"type": "integer"}, "extra": {}}
    schema = {"type": "object", "properties": properties, "required": ["title", "count"]}
    assert SchemaReader({}).build_example(schema) == {"title": "TITLE", "count": 1}
