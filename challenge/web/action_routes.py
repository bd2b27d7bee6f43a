"""The page and the API route of every action."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from ninja import Body, Router
from pydantic import Field, create_model

from irmaboard.challenge.core.confirmation import CONFIRM_PARAMETER, parse_confirmations
from irmaboard.challenge.core.exceptions import (
    ConfirmationRequiredError,
    ConflictError,
    get_status_code,
)
from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.web.action_registry import ACTIONS
from irmaboard.challenge.web.actions import Action, ActionContext, Preconditions, Unchanged
from irmaboard.challenge.web.authentication import AuthenticatedRequest, TokenRequest
from irmaboard.challenge.web.context import PageContext, build_page_context
from irmaboard.challenge.web.edits import select_changed_values
from irmaboard.challenge.web.forms import (
    build_bound_fields,
    format_values,
    get_raw_values,
    parse_form,
    read_expected_values,
)
from irmaboard.challenge.web.schemas import ActionResponse
from irmaboard.evaluation.problems import ApplicationError


@login_required
def show_action_page(request: AuthenticatedRequest, slug: str, name: str) -> HttpResponse:
    """Render the form of the action `name` on GET, and execute the action on POST."""
    if name not in ACTIONS:
        raise Http404
    action, phase_slug = ACTIONS[name], request.GET.get("phase", "")
    context = action.authorize_user(request.user, slug, phase_slug, timezone.now())
    if request.method != "POST":
        return _render_form(request, action, context)
    preconditions = Preconditions(
        confirmations=parse_confirmations(request.POST.get(CONFIRM_PARAMETER, "")),
        expected=read_expected_values(action.form_class, request),
        subject_digest=request.POST.get("subject_digest", ""),
    )
    try:
        form = parse_form(action.form_class, request)
        message = action.execute_handler(
            request.user, slug, phase_slug, form, context.now, preconditions
        )
    except ApplicationError as error:
        # The tag `action_button` sends `at_once`. Its user saw no form that could show the error.
        has_form = "at_once" not in request.POST or isinstance(error, ConfirmationRequiredError)
        if not has_form and action.success_url_name not in ("run", "home"):
            return _redirect_with_error(request, action, context, error)
        # A concurrent request may have committed while this one waited for the lock.
        context = action.authorize_user(request.user, slug, phase_slug, context.now)
        return _render_form(request, action, context, error)
    level = messages.INFO if isinstance(message, Unchanged) else messages.SUCCESS
    messages.add_message(request, level, str(message))
    return redirect(_get_success_url(request, action, context, form))


def build_action_router() -> Router:
    """Return an API router with a POST route for each action."""
    router = Router()
    for action in ACTIONS.values():
        _add_route(router, action)
    return router


def _render_form(
    request: AuthenticatedRequest,
    action: Action,
    context: ActionContext,
    error: ApplicationError | None = None,
) -> HttpResponse:
    submitted_values = get_raw_values(action.form_class, request)
    query = request.GET.dict() | submitted_values
    try:
        subject = action.get_subject(context, query)
    except ConflictError as conflict:  # the URL names a target that no longer exists
        return _redirect_with_error(request, action, context, conflict)
    values, expected = query, read_expected_values(action.form_class, request)
    if action.get_initial_values and (error is None or isinstance(error, ConflictError)):
        # Rebase the user's changes, if any, onto the current values.
        current_values = action.get_initial_values(context, query)
        changed_values = select_changed_values(action.form_class, submitted_values, expected)
        values = query | dict(current_values) | changed_values
        expected = format_values(action.form_class, current_values)
    page_context = build_page_context(request, context, allow_preview=False)
    return page_context.render_page(
        "action.html",
        status=get_status_code(error) if error else 200,
        action=action,
        subject=subject,
        bound_fields=build_bound_fields(action.form_class, values, expected),
        form_error=error,
        back_url=_get_back_url(page_context, action),
    )


def _redirect_with_error(
    request: AuthenticatedRequest, action: Action, context: ActionContext, error: ApplicationError
) -> HttpResponse:
    messages.error(request, str(error))
    return redirect(_get_back_url(build_page_context(request, context), action))


def _get_back_url(page_context: PageContext, action: Action) -> str:
    return page_context.build_url(
        "overview" if action.success_url_name in ("run", "home") else action.success_url_name
    )


def _get_success_url(
    request: AuthenticatedRequest, action: Action, context: ActionContext, form: Form
) -> str:
    url_name, slug = action.success_url_name, context.challenge.slug
    if url_name == "home":
        return reverse("home")
    if url_name == "run":
        return reverse("run", args=[form.get_submitted_fields()["run"]])
    if action.is_for_organizers and url_name not in ("baselines", "correction", "grades"):
        # The action may have renamed or removed the phase, or the user's own role.
        is_organizer = context.challenge.organizers.filter(pk=request.user.pk).exists()
        return reverse(url_name, args=[slug]) if is_organizer else reverse("home")
    updated_context = resolve_context(request.user, slug, context.phase.slug)
    return build_page_context(request, updated_context).build_url(url_name)


def _build_body_model(action: Action) -> type[Form]:
    """Return the action's form. If it edits values, add the optional field `expected`."""
    if action.get_initial_values is None:
        return action.form_class
    description = (
        "The values that you last read, by field name. If someone else has since changed a field "
        "that you change, the response is 409 and nothing is saved."
    )
    expected: Any = (dict[str, Any], Field({}, description=description))
    title = f"{action.form_class.model_config.get('title') or action.form_class.__name__}Edit"
    return create_model(
        title, __base__=action.form_class, __cls_kwargs__={"title": title}, expected=expected
    )


def _add_route(router: Router, action: Action) -> None:
    def execute_action(
        request: TokenRequest, slug: str, form: Form, phase: str = "", confirm: str = ""
    ) -> ActionResponse:
        values = form.get_submitted_fields()
        preconditions = Preconditions(parse_confirmations(confirm), values.pop("expected", {}))
        form = action.form_class.model_construct(**values)
        message = action.execute_handler(
            request.auth, slug, phase, form, timezone.now(), preconditions
        )
        return ActionResponse(detail=message)

    body_model = _build_body_model(action)
    execute_action.__annotations__["form"] = Body[body_model]  # type: ignore[misc,valid-type]
    if not any(field.is_required() for field in body_model.model_fields.values()):
        execute_action.__defaults__ = (body_model(), "", "")  # then the request needs no body
    router.post(
        f"/challenges/{{slug}}/{action.name}",
        response=ActionResponse,
        operation_id=action.name.replace("-", "_"),
        url_name=action.name,
        summary=action.title,
        description=action.help_text,
        tags=["Organizing" if action.is_for_organizers else "Teams"],
    )(execute_action)
