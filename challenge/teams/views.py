"""Pages for joining a challenge, the user's team, and the organizers' team lists."""

from allauth.account.utils import complete_signup
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.questions.forms import read_prefixed_values
from irmaboard.challenge.questions.services import validate_registration_answers
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.teams.forms import JoinForm
from irmaboard.challenge.teams.invitations import (
    build_invitation_path,
    build_invitation_url,
    find_invitation_by_code,
    get_signup_address,
)
from irmaboard.challenge.teams.middleware import clear_invitation_code, get_invitation_code
from irmaboard.challenge.teams.selectors import list_acceptances, list_invitations, list_teams
from irmaboard.challenge.teams.services import registration
from irmaboard.challenge.teams.services.redemption import assign_invitation
from irmaboard.challenge.teams.signup_form import InvitationSignupForm
from irmaboard.challenge.web.authentication import AuthenticatedRequest
from irmaboard.challenge.web.context import (
    PageContext,
    get_organizer_page_context,
    get_page_context,
)
from irmaboard.challenge.web.forms import parse_form
from irmaboard.evaluation.problems import InputError

_JOINED_MESSAGE = "You have joined. Download the data, then submit a run."
_LINKED_MESSAGE = "Your account is linked to your entry in the class list."
_OTHER_ENROLLMENT_MESSAGE = "That link is another person's. Your account is already enrolled."
_CLAIMED_MESSAGE = "An organizer has to confirm that the invitation is yours."


@login_required
@require_POST
def join_challenge(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Join the challenge or accept its changed terms, then redirect to the data page.

    After invalid input, show the form again with the current terms and questions.
    """
    page_context, form = get_page_context(request, slug), parse_form(JoinForm, request)
    try:
        team = registration.join_challenge(
            page_context.challenge,
            request.user,
            accept_terms=form.accept_terms,
            terms_version=form.terms_version,
            invitation_code=form.invitation,
            answers=read_prefixed_values(request.POST),
        )
    except InputError as error:
        if page_context.role.has_accepted_terms:
            raise
        return page_context.render_page("teams/join.html", status=422, form_error=error)
    if team.is_approved:
        clear_invitation_code(request, slug)
        if not (page_context.role.team and page_context.role.team.is_approved):
            messages.success(request, _JOINED_MESSAGE)
        elif not page_context.role.has_accepted_terms:
            messages.success(request, "You have accepted the new terms.")
        elif form.invitation:
            is_linked = page_context.challenge.enrollments.filter(user=request.user).exists()
            messages.info(request, _LINKED_MESSAGE if is_linked else _CLAIMED_MESSAGE)
    return redirect(page_context.build_url("data"))


@sensitive_post_parameters()
def show_invitation(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the page of an invitation link, whose one form creates an account and joins."""
    page_context, code = get_page_context(request, slug), get_invitation_code(request, slug)
    invitation, team = find_invitation_by_code(slug, code), page_context.role.team
    is_approved = bool(team and team.is_approved)
    if is_approved and page_context.challenge.enrollments.filter(user=request.user.pk).exists():
        if invitation:
            messages.info(request, _OTHER_ENROLLMENT_MESSAGE)
        return redirect(page_context.build_url("data"))
    if is_approved and not (invitation and invitation.enrollment):
        return redirect(page_context.build_url("data"))
    if invitation is None or request.user.is_authenticated:
        return page_context.render_page(
            "teams/invitation.html", personal_invitation=invitation, is_approved=is_approved
        )
    form = InvitationSignupForm(
        request.POST if request.method == "POST" else None,
        address=get_signup_address(invitation),
        terms_version=page_context.challenge.terms_version,
    )
    if form.is_bound:
        # Checked before the account is created, so that one form reports all problems.
        try:
            validate_registration_answers(
                page_context.challenge, read_prefixed_values(request.POST)
            )
        except InputError as error:
            form.add_error(None, [problem.message for problem in error.problems])
    if form.is_valid():
        return _sign_up_invitee(page_context, form, code)
    return page_context.render_page(
        "teams/invitation.html",
        personal_invitation=invitation,
        form=form,
        has_single_sign_on=bool(settings.OIDC),
        next_url=build_invitation_path(invitation),
    )


def _sign_up_invitee(
    page_context: PageContext, form: InvitationSignupForm, code: str
) -> HttpResponse:
    """Create the account of the valid `form`, sign it in, and join with the invitation `code`."""
    request, challenge = page_context.request, page_context.challenge
    user = form.save(request)  # Hashing the password is slow, so it precedes the lock.
    response: HttpResponse = complete_signup(request, user, None, page_context.build_url("data"))
    with lock_challenge(challenge):
        assign_invitation(challenge, user, code)
    clear_invitation_code(request, challenge.slug)
    registration.join_challenge(
        challenge,
        user,
        accept_terms=True,
        terms_version=form.terms_version,
        answers=read_prefixed_values(request.POST),
    )
    messages.success(request, _JOINED_MESSAGE)
    return response


@login_required
def show_team(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Show the user's team, or the form for joining the challenge."""
    return get_page_context(request, slug).render_page("teams/team.html")


@login_required
def show_team_list(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Show organizers the teams and unused invitations that match `?search=`."""
    page_context, search = get_organizer_page_context(request, slug), request.GET.get("search", "")
    paginator = Paginator(list_teams(page_context.challenge, search), PAGE_SIZE)
    return page_context.render_page(
        "teams/teams.html",
        page=paginator.get_page(request.GET.get("page")),
        invitations=[
            (invitation, build_invitation_url(invitation))
            for invitation in list_invitations(page_context.challenge, search)
        ],
        quota_phases=[
            phase
            for phase in page_context.phases
            if not phase.revealed_at and (phase.daily_quota, phase.total_quota) != (None, None)
        ],
    )


@login_required
def show_acceptances(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Show organizers who accepted which terms, newest first."""
    page_context = get_organizer_page_context(request, slug)
    newest_first = list_acceptances(page_context.challenge, request.GET.get("search", "")).reverse()
    page = Paginator(newest_first, PAGE_SIZE).get_page(request.GET.get("page"))
    return page_context.render_page("teams/acceptances.html", page=page)
