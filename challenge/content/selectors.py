"""Queries for extra files, page images, and the texts that display those images."""

from collections.abc import Iterable

from irmaboard.challenge.content.image_encoding import get_stored_image_name
from irmaboard.challenge.content.models import ExtraFile, PageImage
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.markdown import find_image_references
from irmaboard.challenge.roles import Role
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.selectors import list_visible_pages
from irmaboard.evaluation.file_names import get_file_name_key
from irmaboard.evaluation.problems import quote_value

_ORGANIZER_ROLE = Role(is_organizer=True)


def find_by_name[Row: (ExtraFile, PageImage)](rows: Iterable[Row], name: str) -> Row | None:
    """Return the row of `rows` that has `name` on a case-insensitive file system."""
    key = get_file_name_key(name)
    return next((row for row in rows if get_file_name_key(row.name) == key), None)


def get_extra_file(challenge: Challenge, name: str) -> ExtraFile:
    """Return the extra file `name`, whatever its audience, or raise NotFoundError."""
    if extra_file := find_by_name(challenge.extra_files.select_related("phase"), name):
        return extra_file
    raise NotFoundError.from_message(
        f"There is no extra file {quote_value(name)}.", code="extra_file_not_found"
    )


def get_extra_file_settings(extra_file: ExtraFile) -> dict[str, str]:
    """Return the value of each field of `ExtraFileSettings` for `extra_file`."""
    return {
        "description": extra_file.description,
        "audience": extra_file.audience,
        "with_phase": extra_file.phase.slug if extra_file.phase else "",
    }


def get_page_image(challenge: Challenge, role: Role, name: str) -> PageImage:
    """Return the image `name`. Raises NotFoundError unless `role` may read a text that shows it."""
    image = find_by_name(challenge.page_images.all(), get_stored_image_name(name))
    if image and (role.is_organizer or _get_key(name) in map_image_uses(challenge, role)):
        return image
    raise NotFoundError.from_message(
        f"There is no image {quote_value(name)}.", code="page_image_not_found"
    )


def map_image_uses(challenge: Challenge, role: Role = _ORGANIZER_ROLE) -> dict[str, list[str]]:
    """Return the titles of the texts that `role` may read, by the name key of each shown image."""
    uses: dict[str, list[str]] = {}
    for title, text in _list_texts(challenge, role):
        for key in set(map(_get_key, find_image_references(text).names)):
            uses.setdefault(key, []).append(title)
    return uses


def list_image_uses(challenge: Challenge) -> list[tuple[PageImage, list[str]]]:
    """Return each image of `challenge`, with the titles of the texts that show it."""
    uses = map_image_uses(challenge)
    images = challenge.page_images.order_by("name")
    return [(image, uses.get(_get_key(image.name), [])) for image in images]


def list_content_warnings(challenge: Challenge) -> list[str]:
    """Return a warning for each withheld file, and for each image that a text cannot show."""
    withheld_files = challenge.extra_files.exclude(withheld_reason="").order_by("name")
    return [
        *(f"{file.name} is withheld. {file.withheld_reason}" for file in withheld_files),
        *list_image_warnings(challenge),
    ]


def list_image_warnings(challenge: Challenge) -> list[str]:
    keys = _list_image_keys(challenge)
    return [
        f"In {title}: {warning}"
        for title, text in _list_texts(challenge, _ORGANIZER_ROLE)
        for warning in _describe_missing_images(text, keys)
    ]


def append_image_warnings(message: str, challenge: Challenge, *texts: str) -> str:
    """Return `message`, followed by a warning for the images that `texts` cannot show."""
    keys = _list_image_keys(challenge)
    warnings = (warning for text in texts for warning in _describe_missing_images(text, keys))
    return " ".join([message, *warnings])


def _describe_missing_images(text: str, uploaded_keys: set[str]) -> list[str]:
    references = find_image_references(text)
    missing_names = [name for name in references.names if _get_key(name) not in uploaded_keys]
    return [
        f"The image {quote_value(sources[0])}"
        + (f", and {len(sources) - 1:,} more," if len(sources) > 1 else "")
        + f" {problem}. Upload it under Manage, Content, and reference it by its name."
        for sources, problem in (
            (references.remote_urls, "is on another host, so it is shown as a link"),
            (missing_names, "is not uploaded"),
        )
        if sources
    ]


def _list_texts(challenge: Challenge, role: Role) -> list[tuple[str, str]]:
    """Return a title and the Markdown of each text of `challenge` that `role` may read."""
    announcements = challenge.announcements.order_by("pk")
    return [
        ("the description", challenge.description),
        ("the terms", challenge.terms),
        *((f"the page “{page.title}”", page.text) for page in list_visible_pages(challenge, role)),
        *((f"the announcement “{entry.title}”", entry.text) for entry in announcements),
    ]


def _list_image_keys(challenge: Challenge) -> set[str]:
    return set(map(_get_key, challenge.page_images.values_list("name", flat=True)))


def _get_key(image_name: str) -> str:
    return get_file_name_key(get_stored_image_name(image_name))
