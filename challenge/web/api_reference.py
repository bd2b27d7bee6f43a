"""The page /api/v1/docs, which is rendered on the server from the OpenAPI document."""

import json
import shlex
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.text import slugify
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from irmaboard.challenge.web.api_fields import JsonSchema, SchemaField, SchemaReader

_JSON = "application/json"
_MULTIPART = "multipart/form-data"


@dataclass(frozen=True)
class Route:
    """One operation of the API, as the page shows it."""

    method: str
    path: str
    description: str
    #: The parameters, followed by the fields of the request's body.
    fields: list[SchemaField]
    #: The media type of the request's body, or "" if there is no body.
    media_type: str
    #: A JSON body with the required fields, or "" if the body is not JSON.
    example_body: str
    #: The status code, its description and the HTML of the body's type.
    responses: list[tuple[str, str, str]]

    @property
    def anchor(self) -> str:
        return slugify(f"{self.method} {self.short_path.replace('/', ' ')}")

    @property
    def short_path(self) -> str:
        return self.path.removeprefix("/api/v1")

    @property
    def has_raw_body(self) -> bool:
        return self.media_type not in ("", _JSON, _MULTIPART)

    def format_command(self, site_url: str) -> str:
        """Return a curl command for the site at `site_url`, with placeholders in capitals."""
        required = [field for field in self.fields if field.is_required or field.is_file]
        url = site_url + self.path.format_map({f.name: f.name.upper() for f in required})
        query = "&".join(f"{f.name}={f.name.upper()}" for f in required if f.location == "query")
        method_option = "" if self.method == "GET" else f"-X {self.method} "
        lines = [
            f"curl {method_option}{shlex.quote(f'{url}?{query}' if query else url)}",
            '-H "Authorization: Bearer $TOKEN"',
            *(
                f"-F {field.name}={'@FILE' if field.is_file else field.name.upper()}"
                for field in required
                if field.location == "form"
            ),
        ]
        if self.example_body:
            lines += [f"-H 'Content-Type: {_JSON}'", f"-d {shlex.quote(self.example_body)}"]
        if self.has_raw_body:
            lines.append("-T FILE")
        return " \\\n  ".join(lines)


class ApiReference(DocsBase):
    """Replaces Ninja's Swagger page with one in the site's layout."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        context = {
            "description": api.description,
            "openapi_url": self.get_openapi_url(api, kwargs),
            "reference_html": _render_reference(api, settings.SITE_URL),
        }
        return render(request, "api/page.html", context)


@cache
def _render_reference(api: NinjaAPI, site_url: str) -> str:
    """Render the routes and the objects of `api`, which are the same for every viewer."""
    document = api.get_openapi_schema()
    schemas = document["components"]["schemas"]
    reader, sections = SchemaReader(schemas), defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = _build_route(reader, method.upper(), path, operation)
            sections[operation["tags"][0]].append((route, route.format_command(site_url)))
    objects = [
        (name, reader.list_fields(schema, "body"))
        for name, schema in sorted(schemas.items())
        if "properties" in schema
    ]
    context = {"sections": list(sections.items()), "objects": objects}
    return render_to_string("api/reference.html", context)


def _build_route(reader: SchemaReader, method: str, path: str, operation: JsonSchema) -> Route:
    fields = [
        reader.build_field(
            parameter["name"], parameter["schema"], parameter["in"], parameter["required"]
        )
        for parameter in operation["parameters"]
    ]
    contents = operation.get("requestBody", {}).get("content", {})
    media_type, example_body = next(iter(contents), ""), ""
    if media_type:
        schema = contents[media_type]["schema"]
        fields += reader.list_fields(schema, "body" if media_type == _JSON else "form")
        example_body = json.dumps(reader.build_example(schema)) if media_type == _JSON else ""
    responses = [
        (str(status), response["description"], _format_response_type(reader, response))
        for status, response in operation["responses"].items()
    ]
    description = operation.get("description") or operation["summary"]
    return Route(method, path, description, fields, media_type, example_body, responses)


def _format_response_type(reader: SchemaReader, response: JsonSchema) -> str:
    content = response.get("content", {}).get(_JSON)
    return reader.format_type(content["schema"]) if content else ""
