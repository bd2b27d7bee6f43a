"""URL converters."""

from typing import override

from django.urls.converters import PathConverter

from irmaboard.evaluation.id_paths import to_relative_path


class ImageIdConverter(PathConverter):
    """Converter for image ids, which can be paths with `..` that a browser would resolve."""

    @override
    def to_url(self, value: str) -> str:
        return to_relative_path(value)
