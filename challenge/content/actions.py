"""Organizer actions on extra files and page images."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.content import services
from irmaboard.challenge.content.forms import ExtraFileForm, FileNameForm
from irmaboard.challenge.content.selectors import (
    find_by_name,
    get_extra_file,
    get_extra_file_settings,
    get_page_image,
    list_image_uses,
)
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.evaluation.problems import join_words


def _get_file_values(context: ActionContext, query: Mapping[str, Any]) -> dict[str, str]:
    row = find_by_name(context.challenge.extra_files.all(), query.get("name", ""))
    return get_extra_file_settings(row) if row else {}


@define_action(
    name="edit-extra-file",
    title="Save the extra file",
    help_text="Its description, and who may download it.",
    success_url_name="content",
    get_initial_values=_get_file_values,
)
def edit_extra_file(context: ActionContext, form: ExtraFileForm) -> str:
    extra_file = get_extra_file(context.challenge, form.name)
    previous_values = get_extra_file_settings(extra_file)
    services.apply_settings(extra_file, form.get_submitted_fields(), context.phases)
    if get_extra_file_settings(extra_file) == previous_values:
        return Unchanged(f"{extra_file.name} was not changed.")
    extra_file.save()
    return f"{extra_file.name} is saved."


def _summarize_file(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    row = find_by_name(context.challenge.extra_files.all(), query.get("name", ""))
    if row is None:
        return []
    summary = f"It has {row.file['size']:,} bytes, and the SHA-256 {row.file['sha256'][:12]}…"
    return [summary, row.withheld_reason] if row.withheld_reason else [summary]


@define_action(
    name="release-extra-file",
    title="Release the extra file",
    help_text="Serve a withheld file to its audience. Check first that it discloses no test set.",
    success_url_name="content",
    get_summary=_summarize_file,
)
def release_extra_file(context: ActionContext, form: FileNameForm) -> str:
    extra_file = get_extra_file(context.challenge, form.name)
    if not extra_file.withheld_reason:
        return Unchanged(f"{extra_file.name} is not withheld.")
    extra_file.withheld_reason = ""
    extra_file.save()
    return f"{extra_file.name} is released to its audience."


@define_action(
    name="remove-extra-file",
    title="Remove the extra file",
    help_text="It is deleted from the site.",
    success_url_name="content",
    get_summary=_summarize_file,
)
def remove_extra_file(context: ActionContext, form: FileNameForm) -> str:
    services.delete_file(extra_file := get_extra_file(context.challenge, form.name))
    return f"{extra_file.name} is removed."


def _summarize_image(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    return [
        f"It has {image.file['size']:,} bytes, and is shown in {join_words(titles or ['no text'])}."
        for image, titles in list_image_uses(context.challenge)
        if find_by_name([image], query.get("name", ""))
    ]


@define_action(
    name="remove-page-image",
    title="Remove the image",
    help_text="It is deleted from the site. A text that references it then shows its alt text.",
    success_url_name="content",
    get_summary=_summarize_image,
)
def remove_page_image(context: ActionContext, form: FileNameForm) -> str:
    services.delete_file(image := get_page_image(context.challenge, context.role, form.name))
    return f"{image.name} is removed."
