"""Actions on the settings, pages and organizers of a challenge."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.accounts.selectors import find_user
from irmaboard.challenge.content.selectors import append_image_warnings
from irmaboard.challenge.tasks.forms import (
    ChallengeSettings,
    PageForm,
    PageSlugForm,
    UsernameForm,
    get_challenge_settings,
)
from irmaboard.challenge.tasks.selectors import get_custom_page, has_runs
from irmaboard.challenge.tasks.services import organizers
from irmaboard.challenge.tasks.services.challenges import update_settings
from irmaboard.challenge.tasks.services.pages import create_page, update_page
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action


@define_action(
    name="edit-settings",
    title="Save the settings",
    help_text="What the challenge says about itself, and who may take part.",
    get_initial_values=lambda context, _: get_challenge_settings(context.challenge),
)
def edit_settings(context: ActionContext, form: ChallengeSettings) -> str:
    """Save the submitted fields of `form` as settings of the challenge."""
    changes, visibility = form.get_submitted_fields(), context.challenge.board_visibility
    new_visibility = changes.get("board_visibility", visibility)
    if visibility not in ("public", new_visibility) and any(map(has_runs, context.phases)):
        context.require_confirmation(
            f"Leaderboards: changing {visibility} to {new_visibility} discloses "
            f"{'whose each result is' if visibility == 'pseudonymous' else 'the results to anyone'}"
            ", including the results so far."
        )
    if not update_settings(context.challenge, changes):
        return Unchanged("No setting was changed.")
    texts = (context.challenge.description, context.challenge.terms)
    return append_image_warnings("The settings are saved.", context.challenge, *texts)


def _get_page_values(context: ActionContext, query: Mapping[str, Any]) -> dict[str, Any]:
    return vars(get_custom_page(context, query["page"])) if query.get("page") else {}


@define_action(
    name="save-page",
    title="Save the page",
    help_text="A page of your own, such as the rules or how to cite the data.",
    get_initial_values=_get_page_values,
)
def save_page(context: ActionContext, form: PageForm) -> str:
    """Update the page with slug `form.page`, or create a page if that is empty."""
    if form.page:
        page = get_custom_page(context, form.page)
        # A request that omits the field must not make the page public.
        is_restricted = form.get_submitted_fields().get("participants_only", page.participants_only)
        if not update_page(page, title=form.title, text=form.text, participants_only=is_restricted):
            return Unchanged(f"The page “{page.title}” was not changed.")
    else:
        create_page(
            context.challenge,
            title=form.title,
            text=form.text,
            participants_only=form.participants_only,
        )
    return append_image_warnings(f"The page “{form.title}” is saved.", context.challenge, form.text)


def _summarize_page(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    pages = (page for page in context.challenge.pages.all() if page.slug == query.get("page"))
    return [f"“{page.title}” has {len(page.text):,} characters of text." for page in pages]


@define_action(
    name="delete-page",
    title="Delete the page",
    help_text="Its text stays in the audit log.",
    get_summary=_summarize_page,
)
def delete_page(context: ActionContext, form: PageSlugForm) -> str:
    """Delete the page with slug `form.page`."""
    page = get_custom_page(context, form.page)
    page.delete()
    return f"The page “{page.title}” is deleted."


@define_action(
    name="add-organizer",
    title="Add the organizer",
    help_text="They can do all that you can in this challenge, and see its test labels.",
)
def add_organizer(context: ActionContext, form: UsernameForm) -> str:
    """Make the user `form.username` an organizer of the challenge."""
    user = find_user(form.username)
    if not organizers.add_organizer(context.challenge, user, added_by=context.user):
        return Unchanged(f"{user.username} is already an organizer.")
    return f"{user.username} is an organizer."


@define_action(
    name="remove-organizer",
    title="Remove the organizer",
    help_text="A challenge keeps at least one.",
)
def remove_organizer(context: ActionContext, form: UsernameForm) -> str:
    """Remove the user `form.username` from the organizers of the challenge."""
    user = organizers.remove_organizer(context.challenge, form.username)
    return f"{user.username} is no longer an organizer."
