"""Changes to the custom pages of a challenge."""

from django.utils.text import slugify

from irmaboard.challenge.tasks.models import Challenge, Page
from irmaboard.evaluation.problems import InputError, quote_value

_MAX_SLUG_LENGTH = 50


def create_page(
    challenge: Challenge, *, title: str, text: str, participants_only: bool = False
) -> None:
    """Add a page whose slug is derived from `title`. Raises InputError if the slug is in use."""
    slug = slugify(title, allow_unicode=True)[:_MAX_SLUG_LENGTH] or "page"
    if challenge.pages.filter(slug=slug).exists():
        raise InputError.from_message(
            f"There is already a page {quote_value(title)}. Choose another title.",
            code="duplicate_page_title",
        )
    challenge.pages.create(slug=slug, title=title, text=text, participants_only=participants_only)


def update_page(page: Page, *, title: str, text: str, participants_only: bool) -> bool:
    """Save the given fields, and return whether any changed. The slug never changes."""
    if (page.title, page.text, page.participants_only) == (title, text, participants_only):
        return False
    page.title, page.text, page.participants_only = title, text, participants_only
    page.save()
    return True
