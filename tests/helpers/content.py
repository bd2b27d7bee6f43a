"""Uploads of extra files and page images through the API."""

import io
from urllib.parse import quote, urlencode

from PIL import Image


def put_extra_file(client, name, data=b"A paper.", slug="shapes", **query):
    return _put_file(client, f"{slug}/extra-files/{quote(name)}", data, query)


def put_page_image(client, name, data=None, slug="shapes", **query):
    return _put_file(client, f"{slug}/page-images/{quote(name)}", data or build_image(), query)


def build_image(image_format="PNG", size=(40, 20), **options):
    Image.new("RGB", size, "teal").save(stream := io.BytesIO(), image_format, **options)
    return stream.getvalue()


def _put_file(client, path, data, query):
    url = f"/api/v1/challenges/{path}?{urlencode(query)}"
    return client.api.put(url, data, content_type="application/octet-stream")
