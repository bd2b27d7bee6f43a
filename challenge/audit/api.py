"""API route of the audit log."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Router, Schema

from irmaboard.challenge.audit.models import Entry
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Organizing"])


class AuditEntry(Schema):
    at: datetime
    actor: str
    action: str
    summary: str
    details: dict[str, Any]


@router.get(
    "/challenges/{slug}/audit",
    operation_id="challenge_audit_api_audit",
    summary="Audit",
    description="Every action of an organizer, oldest first.",
    response=list[AuditEntry],
)
def list_audit_entries(request: TokenRequest, slug: str) -> QuerySet[Entry]:
    return resolve_organizer_context(request.auth, slug).challenge.audit_entries.order_by("pk")
