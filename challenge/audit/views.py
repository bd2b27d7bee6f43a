"""The audit log page."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.web.context import get_organizer_page_context


@login_required
def show_audit_log(request: HttpRequest, slug: str) -> HttpResponse:
    page_context = get_organizer_page_context(request, slug)
    paginator = Paginator(page_context.challenge.audit_entries.order_by("-pk"), PAGE_SIZE)
    return page_context.render_page(
        "audit/audit.html", page=paginator.get_page(request.GET.get("page"))
    )
