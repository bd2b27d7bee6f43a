"""Queries for paper packs, reference runs, and the runs whose reports a user may view."""

import hashlib
import json
from datetime import datetime

from django.db.models import QuerySet

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.analyses.models import PaperPack
from irmaboard.challenge.core.exceptions import NotFoundError, PermissionDeniedError
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.selectors import get_visible_run
from irmaboard.challenge.tasks.models import Challenge, Phase

#: Incrementing it replaces every stored report when it is next requested.
_REPORT_FORMAT = 2


def get_paper_pack(challenge: Challenge) -> PaperPack | None:
    return PaperPack.objects.select_related("job").filter(challenge=challenge).first()


def list_reference_runs(phase: Phase) -> QuerySet[Run]:
    """Return the reference runs of `phase`, oldest first."""
    runs = phase.runs.filter(team__is_reference=True).select_related("team", "job")
    return runs.defer("predictions").order_by("pk")


def list_plotted_references(phase: Phase) -> QuerySet[Run]:
    """Return the reference runs that the charts of `phase` show: those that are not excluded."""
    return list_reference_runs(phase).filter(exclusion="")


def get_reference_run(challenge: Challenge, run_id: int) -> Run:
    """Return the reference run `run_id` of `challenge`, or raise NotFoundError."""
    runs = Run.objects.filter(phase__challenge=challenge, team__is_reference=True, pk=run_id)
    if run := runs.select_related("phase__challenge", "team", "job").defer("predictions").first():
        return run
    raise NotFoundError.from_message(
        f"The challenge has no reference run {run_id}. It may have been removed.",
        code="reference_run_not_found",
    )


def compute_report_fingerprint(phase: Phase) -> str:
    """Return the SHA-256 of what a stored report depends on, besides its truth and runs."""
    references = list(list_plotted_references(phase).values_list("pk", "team__name"))
    return hashlib.sha256(json.dumps([_REPORT_FORMAT, references]).encode()).hexdigest()


def get_reportable_run(user: User, run_id: int, now: datetime) -> Run:
    """Return the run `run_id`. Raise PermissionDeniedError if `user` may not view its report."""
    visible_run = get_visible_run(user, run_id)
    if not policy.can_view_report(visible_run.role, visible_run.run, now):
        raise PermissionDeniedError.from_message(
            "A report shows test labels. You can view the reports of your own runs, of "
            "baselines and of reference runs once the phase's labels are released.",
            code="report_not_available",
        )
    return visible_run.run
