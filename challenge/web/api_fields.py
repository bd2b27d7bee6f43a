"""Descriptions and example values of the JSON schemas in the OpenAPI document."""

import json
from dataclasses import dataclass
from typing import Any

from django.utils.html import escape, format_html, format_html_join

type JsonSchema = dict[str, Any]

_LIMIT_TEMPLATES = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "pattern": "matches {}",
}
_EXAMPLE_VALUES: dict[str, object] = {"integer": 1, "number": 1, "boolean": True, "array": []}


@dataclass(frozen=True)
class SchemaField:
    """A parameter, or a property of an object."""

    name: str
    #: "path", "query", "header", "form" (multipart) or "body" (JSON).
    location: str
    type_html: str
    description: str
    is_required: bool
    is_file: bool
    #: The default value and the limits.
    notes: list[str]


class SchemaReader:
    """Reads schemas that may refer to `components`, which is keyed by name."""

    def __init__(self, components: dict[str, JsonSchema]) -> None:
        self._components = components

    def list_fields(self, schema: JsonSchema, location: str) -> list[SchemaField]:
        """Return the properties of `schema`, as fields at `location`."""
        schema = self._resolve_reference(schema)
        return [
            self.build_field(name, value, location, name in schema.get("required", ()))
            for name, value in schema.get("properties", {}).items()
        ]

    def build_field(
        self, name: str, schema: JsonSchema, location: str, is_required: bool
    ) -> SchemaField:
        """Return the field `name`, whose value has `schema`."""
        notes = [
            template.format(variant[key])
            for variant in (schema, *schema.get("anyOf", ()))
            for key, template in _LIMIT_TEMPLATES.items()
            if key in variant
        ]
        if schema.get("default") not in (None, "", [], {}):
            notes.insert(0, f"default {json.dumps(schema['default'])}")
        is_file = schema.get("items", schema).get("format") == "binary"
        description = schema.get("description", "")
        return SchemaField(
            name, location, self.format_type(schema), description, is_required, is_file, notes
        )

    def format_type(self, schema: JsonSchema) -> str:
        """Return the type of `schema` as HTML, with a link for each named object."""
        resolved = self._resolve_reference(schema)
        if "$ref" in schema and "properties" in resolved:
            return format_html('<a href="#object-{0}">{0}</a>', _get_reference_name(schema))
        match resolved:
            case {"enum": values}:
                return escape(" | ".join(map(json.dumps, values)))
            case {"const": value}:
                return escape(json.dumps(value))
            case {"anyOf": variants} | {"oneOf": variants} | {"allOf": variants}:
                return format_html_join(" | ", "{}", ([self.format_type(v)] for v in variants))
            case {"items": items}:
                return format_html("list[{}]", self.format_type(items))
            case {"additionalProperties": dict() as values}:
                return format_html("map[{}]", self.format_type(values))
            case {"format": "binary"}:
                return "file"
        return escape(resolved.get("format") or resolved.get("type", "any"))

    def build_example(self, schema: JsonSchema, name: str = "") -> object:
        """Return a value of `schema` with the fields that are required or have `examples`.

        A string without `examples` is `name` in capitals.
        """
        match schema := self._resolve_reference(schema):
            case {"examples": [value, *_]} | {"enum": [value, *_]} | {"const": value}:
                return value
            case {"anyOf": [variant, *_]}:
                return self.build_example(variant, name)
            case {"type": "object"}:
                return {
                    key: self.build_example(value, key)
                    for key, value in schema.get("properties", {}).items()
                    if key in schema.get("required", ()) or "examples" in value
                }
        return _EXAMPLE_VALUES.get(schema.get("type", ""), name.upper())

    def _resolve_reference(self, schema: JsonSchema) -> JsonSchema:
        return self._components[_get_reference_name(schema)] if "$ref" in schema else schema


def _get_reference_name(schema: JsonSchema) -> str:
    return str(schema["$ref"]).rpartition("/")[2]
