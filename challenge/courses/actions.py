"""Organizers' actions on the class list and the grade sheet."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.courses import services
from irmaboard.challenge.courses.forms import (
    EnrollmentIdForm,
    GradeReferenceForm,
    LinkAccountForm,
    UnlinkAccountForm,
)
from irmaboard.challenge.courses.grade_sheet import get_reference, list_references
from irmaboard.challenge.courses.selectors import find_enrollment, get_enrollment
from irmaboard.challenge.roles import get_role
from irmaboard.challenge.teams.selectors import get_user_by_username
from irmaboard.challenge.teams.services.approval import revoke_approval
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action


def _summarize_enrollment(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    if (enrollment := find_enrollment(context.challenge, str(query.get("enrollment")))) is None:
        return []
    account = f"the account {enrollment.user.username}" if enrollment.user else "no account"
    return [f"{enrollment.label} has {account}."]


@define_action(
    name="link-account",
    title="Link the account",
    help_text=(
        "The account's results then appear in this person's row of the grade sheet, and it needs "
        "no approval. The personal link stops working."
    ),
    success_url_name="class_list",
    get_summary=_summarize_enrollment,
)
def link_account(context: ActionContext, form: LinkAccountForm) -> str:
    enrollment = get_enrollment(context.challenge, form.enrollment)
    user = get_user_by_username(form.username)
    if enrollment.user == user:
        return Unchanged(f"{user.username} is already the account of {enrollment.label}.")
    services.assign_account(enrollment, user)
    return f"{user.username} is now the account of {enrollment.label}."


@define_action(
    name="unlink-account",
    title="Unlink the account",
    help_text=(
        "For an account that is not this person's. Its results leave their row of the grade "
        "sheet, and they get a new personal link."
    ),
    success_url_name="class_list",
    get_summary=_summarize_enrollment,
)
def unlink_account(context: ActionContext, form: UnlinkAccountForm) -> str:
    enrollment = get_enrollment(context.challenge, form.enrollment)
    user = services.unlink_account(enrollment)
    message = f"{user.username} is unlinked, and {enrollment.label} has a new personal link."
    team = get_role(user, context.challenge).team
    if form.revoke_approval and team and revoke_approval(team):
        return f"{message} The approval of {team.name} is revoked."
    return message


@define_action(
    name="renew-invitation",
    title="Issue a new link",
    help_text="The previous link stops working. A site with a mail server emails the new one.",
    success_url_name="class_list",
    get_summary=_summarize_enrollment,
)
def renew_invitation(context: ActionContext, form: EnrollmentIdForm) -> str:
    enrollment = get_enrollment(context.challenge, form.enrollment)
    services.renew_invitation(enrollment)
    return f"{enrollment.label} has a new invitation."


@define_action(
    name="remove-enrollment",
    title="Remove from the class list",
    help_text=(
        "This deletes the person's row and their open invitation. An account that has joined goes "
        "on taking part, marked as not on the list, until you revoke its approval under Teams."
    ),
    success_url_name="class_list",
    get_summary=_summarize_enrollment,
)
def remove_enrollment(context: ActionContext, form: EnrollmentIdForm) -> str:
    enrollment = get_enrollment(context.challenge, form.enrollment)
    enrollment.delete()
    return f"{enrollment.identifier} is removed from the class list."


@define_action(
    name="choose-grade-reference",
    title="Choose the reference",
    help_text=(
        "The grade sheet of this phase says who beat this baseline or reference run. The default "
        "is the best baseline or, without one, the best reference run."
    ),
    success_url_name="grades",
    requires_phase=True,
)
def choose_grade_reference(context: ActionContext, form: GradeReferenceForm) -> str:
    phase = context.phase
    reference = get_reference(list_references(context), form.reference) if form.reference else None
    label = reference.label if reference else "the default reference"
    if not services.set_grade_reference(phase, reference.team_id if reference else None):
        return Unchanged(f"The grade sheet of {phase.slug} already uses {label}.")
    return f"The grade sheet of {phase.slug} now uses {label}."
