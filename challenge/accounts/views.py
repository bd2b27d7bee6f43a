"""Pages for the signed-in account and its API tokens."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from irmaboard.challenge.accounts.addresses import find_user_by_address
from irmaboard.challenge.accounts.forms import AccountDeletionForm
from irmaboard.challenge.accounts.token_flash import flash_token, read_flashed_token
from irmaboard.challenge.accounts.tokens import create_token, revoke_token
from irmaboard.challenge.core.exceptions import get_status_code
from irmaboard.challenge.web.authentication import AuthenticatedRequest
from irmaboard.challenge.web.forms import build_bound_fields, parse_form
from irmaboard.challenge.workflows.account_deletion import delete_account
from irmaboard.evaluation.problems import ApplicationError


@login_required
@never_cache
def show_account(request: AuthenticatedRequest) -> HttpResponse:
    """Show the account page. A POST creates a token, which the next GET shows once."""
    if request.method == "POST":
        flash_token(request, create_token(request.user))
        return redirect("account")
    new_token, other_messages = read_flashed_token(request)
    context = {
        "tokens": request.user.tokens.order_by("-pk"),
        "new_token": new_token,
        "messages": other_messages,
        "is_address_unverified": settings.IS_MAIL_CONFIGURED
        and find_user_by_address(request.user.email) != request.user,
    }
    return render(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_api_token(request: AuthenticatedRequest, token_id: int) -> HttpResponse:
    """Revoke the user's token `token_id` and redirect to the account page."""
    if revoke_token(request.user, token_id):
        messages.success(request, "The token is revoked.")
    else:
        messages.warning(request, "You have no such token. It may have been revoked already.")
    return redirect("account")


@login_required
def delete_current_account(request: AuthenticatedRequest) -> HttpResponse:
    """Show the account deletion form, or delete the account on POST."""
    error = None
    if request.method == "POST":
        try:
            form = parse_form(AccountDeletionForm, request)
            delete_account(request.user, confirmed_username=form.username)
        except ApplicationError as caught_error:
            error = caught_error
        else:
            logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("home")
    context = {"bound_fields": build_bound_fields(AccountDeletionForm, {}), "form_error": error}
    return render(
        request, "accounts/delete.html", context, status=get_status_code(error) if error else 200
    )
