"""API routes for the site's operator."""

from ninja import Router

from irmaboard.challenge.jobs.services import retry_jobs
from irmaboard.challenge.jobs.status import SiteStatus, get_site_status
from irmaboard.challenge.policy import require_operator
from irmaboard.challenge.web.authentication import TokenRequest
from irmaboard.challenge.web.schemas import ActionResponse

router = Router(tags=["Operating"])


@router.get(
    "/status",
    operation_id="challenge_jobs_api_status",
    summary="Status",
    description="For an operator's monitor, which should alert when `ok` is false.",
    response=SiteStatus,
)
def get_status(request: TokenRequest) -> SiteStatus:
    require_operator(request.auth)
    return get_site_status()


@router.post(
    "/jobs/{int:job_id}/retry",
    operation_id="challenge_jobs_api_retry_job",
    summary="Retry Job",
    description=(
        "Queue a failed job again. With `include_earlier`, also all of its kind that failed before."
    ),
    response=ActionResponse,
)
def retry_job(request: TokenRequest, job_id: int, include_earlier: bool = False) -> ActionResponse:
    return ActionResponse(detail=retry_jobs(request.auth, job_id, include_earlier=include_earlier))
