"""Support for the API routes whose request body is one file."""

from django.http import HttpRequest

RAW_BODY_SCHEMA = {
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
}


def get_content_length(request: HttpRequest) -> int:
    """Return the declared size of the body, or 0 if it is not declared."""
    content_length = request.headers.get("Content-Length", "")
    return int(content_length) if content_length.isdecimal() else 0
