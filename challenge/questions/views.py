"""The page on which a participant corrects answers."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from irmaboard.challenge.core.exceptions import ConflictError, get_status_code
from irmaboard.challenge.questions.forms import EXPECTED_PREFIX, read_prefixed_values
from irmaboard.challenge.questions.inputs import build_inputs
from irmaboard.challenge.questions.selectors import get_registration_table, get_run_table
from irmaboard.challenge.web.authentication import AuthenticatedRequest
from irmaboard.challenge.web.context import get_page_context
from irmaboard.challenge.workflows.answer_correction import apply_correction, authorize_correction
from irmaboard.evaluation.problems import InputError


@login_required
def edit_answers(
    request: AuthenticatedRequest, slug: str, run_id: int | None = None
) -> HttpResponse:
    """Show or save the answers of the run `run_id`, or else the user's registration answers."""
    page_context, error = get_page_context(request, slug), None
    run = authorize_correction(page_context, run_id)
    back_url = reverse("run", args=[run.pk]) if run else page_context.build_url("team")
    submitted = read_prefixed_values(request.POST)
    expected = read_prefixed_values(request.POST, EXPECTED_PREFIX)
    if request.method == "POST":
        try:
            messages.success(
                request, apply_correction(request.user, slug, run_id, submitted, expected)
            )
            return redirect(back_url)
        except (InputError, ConflictError) as caught_error:
            error = caught_error
    row_id = run.pk if run else request.user.pk
    table = (get_run_table if run else get_registration_table)(page_context.challenge, [row_id])
    stored = table.get_answers(row_id)
    edits = {key: value for key, value in submitted.items() if value != expected.get(key)}
    # After a conflict the user has seen the stored answers, so the next attempt overwrites them.
    kept_expected = {key: expected[key] for key in edits.keys() & expected.keys()}
    return page_context.render_page(
        "questions/answers.html",
        status=get_status_code(error) if error else 200,
        run=run,
        inputs=build_inputs(table.questions, stored | edits),
        expected=stored if isinstance(error, ConflictError) else stored | kept_expected,
        form_error=error,
        back_url=back_url,
    )
