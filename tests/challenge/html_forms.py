"""Reads a rendered form as a browser would submit it."""

from html.parser import HTMLParser


class _FormParser(HTMLParser):
    """Collects the successful controls inside <main>."""

    def __init__(self):
        super().__init__()
        self.values = {}
        self._is_in_main = False
        self._text_field = self._select_field = None

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self._is_in_main |= tag == "main"
        if not self._is_in_main:
            return
        name = attributes.get("name")
        if tag == "input" and (attributes.get("type") != "checkbox" or "checked" in attributes):
            self.values[name] = attributes.get("value", "")
        elif tag == "textarea":
            self._text_field, self.values[name] = name, ""
        elif tag == "select":
            self._select_field = name
        elif tag == "option" and "selected" in attributes:
            self._text_field = self._select_field

    def handle_data(self, data):
        if self._text_field:
            self.values[self._text_field] = data

    def handle_endtag(self, tag):
        self._text_field = None


def parse_form(response):
    """Return the field values of the page in `response`, with CRLF line breaks."""
    parser = _FormParser()
    parser.feed(response.text)
    return {name: value.replace("\n", "\r\n") for name, value in parser.values.items()}
