"""API endpoints for joining a challenge and listing its teams."""

from datetime import datetime
from typing import Any

from ninja import Body, Router, Schema
from pydantic import ConfigDict, Field

from irmaboard.challenge import policy
from irmaboard.challenge.questions.selectors import get_registration_table
from irmaboard.challenge.tasks.selectors import resolve_context, resolve_organizer_context
from irmaboard.challenge.teams.forms import JoinForm
from irmaboard.challenge.teams.invitations import build_invitation_url
from irmaboard.challenge.teams.selectors import (
    list_acceptances,
    list_invitations,
    list_inviting_team_names,
    list_notices,
    list_teams,
)
from irmaboard.challenge.teams.services import registration
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Teams"])


class JoinResponse(Schema):
    model_config = ConfigDict(title="Joined")

    team: str
    approved: bool


class NoticeDetail(Schema):
    model_config = ConfigDict(title="OpenNotice")

    id: int
    text: str


class CurrentTeam(Schema):
    model_config = ConfigDict(title="OwnTeam")

    name: str
    members: list[str]
    invited: list[str]
    invited_by: list[str] = Field(description="The teams that have invited you.")
    notices: list[NoticeDetail] = Field(description="Until you `dismiss-notice`.")


class Member(Schema):
    username: str = Field(alias="user.username")
    email: str = Field(alias="user.email")
    has_verified_email: bool
    terms_version: int
    answers: dict[str, str] = Field(description="To the registration questions, by key.")


class ExtraQuotaDetail(Schema):
    model_config = ConfigDict(title="ExtraRuns")

    phase: str = Field(alias="phase.slug")
    daily: int
    total: int


class TeamDetail(Schema):
    model_config = ConfigDict(title="ListedTeam")

    name: str
    approved: bool = Field(alias="is_approved")
    members: list[Member] = Field(alias="memberships")
    extra_quotas: list[ExtraQuotaDetail]


class InvitationDetail(Schema):
    model_config = ConfigDict(title="OpenInvitation")

    id: int
    to: str
    link: str
    claimed_by: list[str] = Field(description="Other accounts that tried to use the link.")


class AcceptanceDetail(Schema):
    model_config = ConfigDict(title="AcceptedTerms")

    username: str | None = Field(None, alias="user.username")
    version: int
    terms: str
    at: datetime


class TeamList(Schema):
    model_config = ConfigDict(title="Teams")

    teams: list[TeamDetail]
    invitations: list[InvitationDetail]
    acceptances: list[AcceptanceDetail]


@router.post(
    "/challenges/{slug}/join",
    operation_id="challenge_teams_api_join",
    summary="Join",
    description=(
        "Accept the terms and join as a team of one. An organizer may have to approve the team."
    ),
    response=JoinResponse,
)
def join_challenge(request: TokenRequest, slug: str, form: Body[JoinForm]) -> JoinResponse:
    team = registration.join_challenge(
        resolve_context(request.auth, slug).challenge,
        request.auth,
        accept_terms=form.accept_terms,
        terms_version=form.terms_version,
        invitation_code=form.invitation,
        answers=form.answers,
    )
    return JoinResponse(team=team.name, approved=team.is_approved)


@router.get(
    "/challenges/{slug}/team",
    operation_id="challenge_teams_api_own_team",
    summary="Own Team",
    description="Your team, its pending invitations, and your notices.",
    response=CurrentTeam,
)
def get_current_team(request: TokenRequest, slug: str) -> dict[str, Any]:
    context = resolve_context(request.auth, slug)
    team = policy.require_team(context.role)
    return {
        "name": team.name,
        "members": team.memberships.order_by("pk").values_list("user__username", flat=True),
        "invited": team.invited.values_list("username", flat=True),
        "invited_by": list_inviting_team_names(context.challenge.pk, request.auth.pk),
        "notices": list_notices(context.challenge.pk, request.auth.pk),
    }


@router.get(
    "/challenges/{slug}/teams",
    operation_id="challenge_teams_api_teams",
    summary="Teams",
    description=(
        "All teams, the open invitations, and who accepted which terms. `search` "
        "filters by a substring of a team's name, a username or an email address."
    ),
    response=TeamList,
    tags=["Organizing"],
)
def list_challenge_teams(request: TokenRequest, slug: str, search: str = "") -> dict[str, Any]:
    challenge = resolve_organizer_context(request.auth, slug).challenge
    teams, answer_table = list_teams(challenge, search), get_registration_table(challenge)
    for team in teams:
        for member in team.memberships.all():
            vars(member)["answers"] = answer_table.get_answers(member.user_id)
    return {
        "teams": list(teams),
        "invitations": [
            {
                "id": invitation.pk,
                "to": invitation.recipient,
                "claimed_by": [user.username for user in invitation.claimants.all()],
                "link": build_invitation_url(invitation),
            }
            for invitation in list_invitations(challenge, search)
        ],
        "acceptances": list_acceptances(challenge, search),
    }
