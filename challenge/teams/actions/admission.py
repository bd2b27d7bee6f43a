"""Organizers' actions on teams: approval, invitations and extra quota."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge.teams.forms import (
    ExtraQuotaForm,
    InvitationIdForm,
    InviteParticipantsForm,
    TeamNameForm,
)
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.selectors import get_team, list_member_usernames
from irmaboard.challenge.teams.services import approval, invitations
from irmaboard.challenge.teams.services.invitations import InvitationOutcome
from irmaboard.challenge.web.actions import ActionContext, Unchanged, define_action
from irmaboard.challenge.workflows.extra_quota import grant_extra_quota

_OUTCOME_LABELS = {
    InvitationOutcome.CREATED: "Invited",
    InvitationOutcome.RESENT: "Invited again",
    InvitationOutcome.REQUEST_APPROVED: "Had asked to join, and now approved",
    InvitationOutcome.ALREADY_APPROVED: "Already taking part",
}


def _summarize_team(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    usernames = list_member_usernames(get_team(context.challenge, query.get("team", "")))
    return [f"Members: {', '.join(usernames) or 'none'}."]


@define_action(
    name="approve-team",
    title="Approve the team",
    help_text="It can then download the data and submit runs.",
    success_url_name="teams",
)
def approve_team(context: ActionContext, form: TeamNameForm) -> str:
    team = get_team(context.challenge, form.team)
    if not approval.approve_team(team):
        return Unchanged(f"{team.name} is already approved. Nothing changed.")
    return f"{team.name} is approved."


@define_action(
    name="revoke-approval",
    title="Revoke the approval",
    help_text=(
        "The team can no longer download data or submit runs, and waits for your "
        "decision again. Its runs stay on the boards unless you hide or disqualify "
        "them."
    ),
    success_url_name="teams",
    get_summary=_summarize_team,
)
def revoke_approval(context: ActionContext, form: TeamNameForm) -> str:
    team = get_team(context.challenge, form.team)
    if not approval.revoke_approval(team):
        return Unchanged(f"{team.name} is not approved. Nothing changed.")
    return f"The approval of {team.name} is revoked.{_describe_remaining_runs(team)}"


@define_action(
    name="decline-team",
    title="Decline the request",
    help_text=(
        "For a team that waits for approval. If its members ask again, they need your approval."
    ),
    success_url_name="teams",
    get_summary=_summarize_team,
)
def decline_team(context: ActionContext, form: TeamNameForm) -> str:
    team = get_team(context.challenge, form.team)
    remaining_runs = _describe_remaining_runs(team)  # The next call may delete the team.
    approval.decline_team(team)
    return f"The request of {team.name} is declined.{remaining_runs}"


@define_action(
    name="invite",
    title="Invite",
    help_text=(
        "Those invited join without approval, and a request that is waiting is "
        "approved. An address that no account has verified gets a personal link that works "
        "once, which the list of teams shows too."
    ),
    success_url_name="teams",
)
def invite_participants(context: ActionContext, form: InviteParticipantsForm) -> str:
    outcomes = invitations.invite_participants(context.challenge, form.people, inviter=context.user)
    message = " ".join(
        f"{_OUTCOME_LABELS[outcome]}: {', '.join(identifiers)}."
        for outcome, identifiers in outcomes.items()
    )
    return Unchanged(message) if list(outcomes) == [InvitationOutcome.ALREADY_APPROVED] else message


@define_action(
    name="revoke-invitation",
    title="Revoke the invitation",
    help_text="For an invitation that has not been used.",
    success_url_name="teams",
)
def revoke_invitation(context: ActionContext, form: InvitationIdForm) -> str:
    invitations.revoke_invitation(context.challenge, form.invitation)
    return "The invitation is revoked."


def _get_extra_quota(context: ActionContext, query: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the team's extra quota, with 0 for each limit that `context.phase` does not have."""
    team = get_team(context.challenge, query.get("team", ""))
    if extra_quota := team.extra_quotas.filter(phase=context.phase).first():
        return {"daily": extra_quota.effective_daily, "total": extra_quota.effective_total}
    return {}


@define_action(
    name="set-extra-quota",
    title="Set the extra quota",
    help_text="Added to this phase's quota for one team. It replaces the previous value.",
    success_url_name="teams",
    requires_phase=True,
    get_initial_values=_get_extra_quota,
)
def set_extra_quota(context: ActionContext, form: ExtraQuotaForm) -> str:
    team, phase = get_team(context.challenge, form.team), context.phase
    message = grant_extra_quota(team, phase, daily=form.daily, total=form.total, now=context.now)
    return message or Unchanged(f"The extra quota of {team.name} in {phase.slug} is unchanged.")


def _describe_remaining_runs(team: Team) -> str:
    run_count = team.runs.filter(exclusion="").count()
    return f" Its runs stay on the boards: {run_count}." if run_count else ""
