"""The organizers' action that builds a static archive."""

from irmaboard.challenge.archives.services import request_archive
from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action


@define_action(
    name="make-archive",
    title="Build the static archive",
    help_text="A worker writes the public pages, as they are now, to a zip of static HTML.",
    success_url_name="archive",
)
def make_archive(context: ActionContext, form: Form) -> str:
    if not request_archive(context.challenge):
        return Unchanged("The archive is already waiting for a worker.")
    return "The archive is being built."
