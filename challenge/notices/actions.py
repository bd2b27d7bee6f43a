"""Actions that create and delete announcements."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.content.selectors import append_image_warnings
from irmaboard.challenge.notices import services
from irmaboard.challenge.notices.forms import AnnouncementForm, AnnouncementIdForm
from irmaboard.challenge.web.actions import ActionContext, define_action


@define_action(
    name="announce",
    title="Announce",
    help_text="Post an announcement on the challenge's overview.",
    success_url_name="overview",
)
def create_announcement(context: ActionContext, form: AnnouncementForm) -> str:
    services.create_announcement(
        context.challenge, title=form.title, text=form.text, should_email=form.email
    )
    return append_image_warnings(f"“{form.title}” is announced.", context.challenge, form.text)


def _summarize_announcement(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    titles = context.challenge.announcements.values_list("pk", "title")
    return [f"“{title}”" for pk, title in titles if str(pk) == str(query.get("announcement"))]


@define_action(
    name="delete-announcement",
    title="Delete the announcement",
    help_text="Remove it from the overview.",
    success_url_name="overview",
    get_summary=_summarize_announcement,
)
def delete_announcement(context: ActionContext, form: AnnouncementIdForm) -> str:
    announcement = services.delete_announcement(context.challenge, form.announcement)
    return f"The announcement “{announcement.title}” is deleted."
