"""Organizer actions on uploaded dataset files."""

from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.imports import services
from irmaboard.challenge.imports.forms import ImportOptions, UploadIdForm
from irmaboard.challenge.imports.selectors import get_latest_options
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action


@define_action(
    name="import-data",
    title="Import and check",
    help_text="A worker reads the uploaded files, checks every image and keeps only its pixels.",
    success_url_name="files",
    get_initial_values=lambda context, _: get_latest_options(context.challenge),
)
def import_data(context: ActionContext, form: ImportOptions) -> str:
    is_started = services.start_import(
        context.challenge,
        form.get_submitted_fields(),
        now=context.now,
        confirm=context.require_confirmation,
    )
    if not is_started:
        return Unchanged("No import is needed: the data already match the files and options.")
    return "The import has started."


@define_action(
    name="cancel-import",
    title="Cancel the import",
    help_text="The sets that it has finished stay imported.",
    success_url_name="files",
)
def cancel_import(context: ActionContext, form: Form) -> str:
    services.cancel_import(context.challenge)
    return "The import is cancelled."


@define_action(
    name="remove-upload",
    title="Remove the file",
    help_text=(
        "What was imported stays until the next import. Removing a phase's last "
        "imported file deletes its test set."
    ),
    success_url_name="files",
)
def remove_upload(context: ActionContext, form: UploadIdForm) -> str:
    return services.remove_upload(
        context.challenge, form.upload, now=context.now, confirm=context.require_confirmation
    )
