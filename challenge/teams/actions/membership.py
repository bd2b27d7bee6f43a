"""Participants' actions on their team and their notices."""

from collections.abc import Mapping
from typing import Any

from irmaboard.challenge import policy
from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.teams.forms import NoticeIdForm, RenameTeamForm, TeammateForm, TeamNameForm
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.selectors import (
    get_inviting_team,
    get_user_by_username,
    list_member_usernames,
)
from irmaboard.challenge.teams.services import membership
from irmaboard.challenge.teams.services.notices import delete_notice
from irmaboard.challenge.web.actions import ActionContext, RequiredRole, Unchanged, define_action
from irmaboard.challenge.workflows.team_merge import accept_team_invitation
from irmaboard.evaluation.problems import join_words


def _get_team_name(context: ActionContext, query: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"name": policy.require_team(context.role).name}


@define_action(
    name="rename-team",
    title="Rename the team",
    help_text="Any member can rename the team.",
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
    get_initial_values=_get_team_name,
)
def rename_team(context: ActionContext, form: RenameTeamForm) -> str:
    team = policy.require_team(context.role)
    if not membership.rename_team(team, form.name):
        return Unchanged(f"Your team is already called {team.name}. Nothing changed.")
    return f"Your team is now called {team.name}."


@define_action(
    name="invite-teammate",
    title="Invite to your team",
    help_text="They must have joined the challenge themselves.",
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
)
def invite_teammate(context: ActionContext, form: TeammateForm) -> str:
    team, invitee = policy.require_team(context.role), get_user_by_username(form.username)
    if not membership.invite_teammate(
        context.challenge, team, invitee=invitee, inviter=context.user
    ):
        return Unchanged(f"{invitee.username} is already invited. Nothing changed.")
    return f"{invitee.username} is invited."


@define_action(
    name="uninvite-teammate",
    title="Revoke the invitation",
    help_text="For an invitation that has not been accepted.",
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
)
def revoke_team_invitation(context: ActionContext, form: TeammateForm) -> str:
    team, invitee = policy.require_team(context.role), get_user_by_username(form.username)
    membership.delete_team_invitation(team, invitee)
    return "The invitation is revoked."


def _describe_team(team: Team) -> str:
    return f"{team.name} ({join_words(list_member_usernames(team))})"


def _summarize_leaving(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    return [f"You leave the team {_describe_team(policy.require_team(context.role))}."]


def _summarize_joining(context: ActionContext, query: Mapping[str, Any]) -> list[str]:
    inviting_teams = context.challenge.teams.filter(invited=context.user)
    return _summarize_leaving(context, query) + [
        f"You join the team {_describe_team(team)}."
        for team in inviting_teams
        if team.name == query.get("team")
    ]


@define_action(
    name="join-team",
    title="Join the team",
    help_text=(
        "If you are your team's only member, its runs in phases that have not closed "
        "come with you. Either way, the runs that you have used count against the new "
        "team's quota. You cannot join if together you have sent more runs than one "
        "team could have since the phase opened."
    ),
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
    get_summary=_summarize_joining,
)
def join_team(context: ActionContext, form: TeamNameForm) -> str:
    if policy.require_team(context.role).name == form.team:
        return Unchanged(f"You are already in the team {form.team}.")
    team = get_inviting_team(context.challenge, form.team, invitee=context.user)
    accept_team_invitation(context, user=context.user, target=team, now=context.now)
    return f"You are now in the team {team.name}."


@define_action(
    name="decline-teammates",
    title="Decline",
    help_text="Decline a team's invitation.",
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
)
def decline_team_invitation(context: ActionContext, form: TeamNameForm) -> str:
    team = get_inviting_team(context.challenge, form.team, invitee=context.user)
    membership.delete_team_invitation(team, context.user)
    return "The invitation is declined."


@define_action(
    name="leave-team",
    title="Leave the team",
    help_text=(
        "You continue as a team of one. The runs stay with the team, and they still "
        "count against your quota."
    ),
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
    get_summary=_summarize_leaving,
)
def leave_team(context: ActionContext, form: Form) -> str:
    team = policy.require_team(context.role)
    solo_team = membership.leave_team(context.challenge, team, context.user)
    return f"You are now a team of one, {solo_team.name}."


@define_action(
    name="dismiss-notice",
    title="Dismiss the notice",
    help_text="It is no longer shown on the challenge's pages.",
    success_url_name="team",
    required_role=RequiredRole.TEAM_MEMBER,
)
def dismiss_notice(context: ActionContext, form: NoticeIdForm) -> str:
    delete_notice(context.challenge, context.user, form.notice)
    return "The notice is dismissed."
