"""The health check and the operator's status page."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from irmaboard.challenge.jobs.services import retry_jobs
from irmaboard.challenge.jobs.status import get_site_status
from irmaboard.challenge.policy import require_operator
from irmaboard.challenge.web.authentication import AuthenticatedRequest


def check_health(request: HttpRequest) -> HttpResponse:
    """Respond with 200 if the database answers. Uploads need neither the broker nor a worker."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", "text/plain")


@login_required
def show_status(request: AuthenticatedRequest) -> HttpResponse:
    require_operator(request.user)
    current_status = get_site_status()
    failure_groups = [
        {"kind": kind, "total_count": total_count, "jobs": jobs}
        for kind, total_count in current_status.failed_counts.items()
        if (jobs := [job for job in current_status.failed if job.kind == kind])
    ]
    context = {"status": current_status, "failure_groups": failure_groups}
    return render(request, "jobs/status.html", context)


@login_required
@require_POST
def retry_job(request: AuthenticatedRequest, job_id: int) -> HttpResponse:
    include_earlier = "include_earlier" in request.POST
    messages.success(request, retry_jobs(request.user, job_id, include_earlier=include_earlier))
    return redirect("status")
