"""Template tags for the visitor's invitation and notices."""

from dataclasses import dataclass
from typing import Any

from django import template

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.teams.invitations import find_invitation_by_code, list_user_invitations
from irmaboard.challenge.teams.middleware import get_invitation_code
from irmaboard.challenge.teams.selectors import list_inviting_team_names, list_notices
from irmaboard.challenge.web.context import PageContext

register = template.Library()


@dataclass(frozen=True)
class InvitationState:
    """Whether and how the visitor is invited to the challenge."""

    #: The valid code of the link that the visitor followed, or "".
    code: str = ""
    is_invited: bool = False
    #: Whether the visitor followed a link that is used or revoked.
    has_invalid_code: bool = False
    #: Whether `code` is valid, but is addressed to someone other than the signed-in account.
    is_for_another_person: bool = False


@register.simple_tag
def get_invitation_state(page_context: PageContext) -> InvitationState:
    """Return the invitation with which the visitor of `page_context` can join, if any."""
    challenge, request, team = page_context.challenge, page_context.request, page_context.role.team
    if team and (team.is_approved or team.memberships.count() > 1):
        return InvitationState()
    code, user = get_invitation_code(request, challenge.slug), request.user
    if find_invitation_by_code(challenge.slug, code):
        is_invited = (
            not isinstance(user, User) or list_user_invitations(challenge, user, code).exists()
        )
        return InvitationState(code, is_invited, is_for_another_person=not is_invited)
    is_invited = isinstance(user, User) and list_user_invitations(challenge, user).exists()
    return InvitationState(is_invited=is_invited, has_invalid_code=bool(code) and not is_invited)


@register.inclusion_tag("teams/notices.html", takes_context=True)
def show_notices(context: template.Context) -> dict[str, Any]:
    """Render the signed-in user's notices and team invitations."""
    role, challenge_id = context["role"], context["challenge"].pk
    if role.user_id is None:
        return {}
    values = {name: context[name] for name in ("page_context", "role", "request")}
    values["notices"] = list_notices(challenge_id, role.user_id)
    if role.is_participant:
        values["inviting_team_names"] = list_inviting_team_names(challenge_id, role.user_id)
    return values
