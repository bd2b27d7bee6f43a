"""Finds the changes between two OpenAPI documents that would break a client of the older one."""

from dataclasses import dataclass, field


@dataclass
class Element:
    """An operation, parameter, body or field."""

    is_request: bool
    is_required: bool
    #: The JSON types, and the enum values of a request, that the element allows.
    variants: set[str] = field(default_factory=set)


def _add_schema(elements, document, location, schema, *, is_request, is_required):
    """Add `schema` and its nested fields to `elements`, keyed by location."""
    element = elements.setdefault(location, Element(is_request, is_required))

    def add_nested(suffix, nested_schema, is_required=False):
        options = {"is_request": is_request, "is_required": is_required}
        _add_schema(elements, document, (*location, *suffix), nested_schema, **options)

    if "$ref" in schema:
        add_nested((), document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    for keyword in ("allOf", "anyOf", "oneOf"):
        for alternative in schema.get(keyword, []):
            add_nested((), alternative)
    if "type" in schema:
        element.variants.add(schema["type"])
    if is_request:
        element.variants.update(map(repr, schema.get("enum", [])))
    for name, property_schema in schema.get("properties", {}).items():
        add_nested([name], property_schema, name in schema.get("required", []))
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            add_nested([f"<{keyword}>"], schema[keyword])


def _list_elements(document):
    """Return every Element of `document`, keyed by a location tuple such as (route, body, name)."""
    elements = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            elements[route,] = Element(is_request=True, is_required=False)
            for parameter in operation.get("parameters", []):
                location = route, f"{parameter['in']}:{parameter['name']}"
                options = {"is_request": True, "is_required": parameter.get("required", False)}
                _add_schema(elements, document, location, parameter["schema"], **options)
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                options = {
                    "is_request": name == "request",
                    "is_required": body.get("required", False),
                }
                if name != "request":
                    elements[route, name] = Element(**options)
                for media_type, content in body.get("content", {}).items():
                    location = route, f"{name}:{media_type}"
                    _add_schema(elements, document, location, content["schema"], **options)
    return elements


def find_breaking_changes(old_document, new_document):
    """Return one message for each incompatible change. Optional additions are compatible."""
    old_elements, new_elements = _list_elements(old_document), _list_elements(new_document)
    changes = []
    for location in sorted(old_elements.keys() | new_elements.keys()):
        old, new, name = old_elements.get(location), new_elements.get(location), " ".join(location)
        if new is None:
            changes.append(f"{name}: removed")
        elif old is None:
            if new.is_request and new.is_required and location[:-1] in old_elements:
                changes.append(f"{name}: added as required")
        elif new.is_request and new.is_required and not old.is_required:
            changes.append(f"{name}: became required")
        elif not new.is_request and old.is_required and not new.is_required:
            changes.append(f"{name}: became optional")
        elif lost_variants := old.variants - new.variants:
            changes.append(f"{name}: no longer allows {', '.join(sorted(lost_variants))}")
    return changes
