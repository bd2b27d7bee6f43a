"""The context that all pages of a challenge share."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from irmaboard.challenge import policy
from irmaboard.challenge.core.prepared import (
    prepare_instances,
)
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.roles import Role
from irmaboard.challenge.tasks.models import Page
from irmaboard.challenge.tasks.selectors import ChallengeContext, can_view_page, resolve_context

#: Session key for the slug of the challenge that its organizer is previewing as a participant.
PREVIEW_SESSION_KEY = "preview"


@dataclass(frozen=True)
class PageContext(ChallengeContext):
    """A challenge context for one page request. Templates receive it as `page_context`."""

    request: HttpRequest
    now: datetime

    @property
    def can_access_data(self) -> bool:
        return policy.can_access_data(self.role)

    @property
    def has_training_set(self) -> bool:
        dataset_id = self.challenge.dataset_id
        return dataset_id is not None and not load_training_set(dataset_id).is_empty

    @property
    def phase_state(self) -> str:
        """The state of the phase for the viewer's team, which may have an extension."""
        return self.phase.get_state(self.now, self.role.team_id)

    @property
    def deadline(self) -> datetime | None:
        return self.phase.get_deadline(self.role.team_id)

    @property
    def accepts_late_run(self) -> bool:
        return self.phase.accepts_late_run(self.now, self.role.team_id)

    def build_url(self, url_name: str, /, *arguments: object, **query: object) -> str:
        """Return the URL of the page `url_name` of this challenge.

        `arguments` follow the slug in the path. With several phases, `query` defaults to this one.
        """
        if len(self.phases) > 1:
            query = {"phase": self.phase.slug} | query
        path = reverse(url_name, args=[self.challenge.slug, *arguments])
        return f"{path}?{urlencode(query)}" if query else path

    def render_page(
        self, template_name: str, status: int = 200, **variables: object
    ) -> HttpResponse:
        """Render `template_name` with `variables` and those that `challenge.html` needs."""
        common_variables = {
            "page_context": self,
            "challenge": self.challenge,
            "phase": self.phase,
            "role": self.role,
            "custom_pages": [
                page
                for page in _select_custom_pages(self.challenge.pk)
                if can_view_page(self.role, page)
            ],
        }
        return render(self.request, template_name, common_variables | variables, status=status)


def redirect_after_post(request: HttpRequest, url: str) -> HttpResponse:
    """Redirect to `url`, with status 202 if `submit.js` sent the request.

    `fetch` would follow a 302, and the page that it loaded would consume the flash messages.
    """
    response = redirect(url)
    if request.headers.get("X-Requested-With") == "fetch":
        response.status_code = 202
    return response


def get_page_context(request: HttpRequest, slug: str) -> PageContext:
    """Return the context of the challenge `slug`, in the phase that `?phase=` names."""
    return build_page_context(
        request, resolve_context(request.user, slug, request.GET.get("phase", ""))
    )


def get_organizer_page_context(request: HttpRequest, slug: str) -> PageContext:
    """As `get_page_context`, but require the organizer role and ignore preview mode."""
    context = resolve_context(request.user, slug, request.GET.get("phase", ""))
    policy.require_organizer(context.role)
    return build_page_context(request, context, allow_preview=False)


def build_page_context(
    request: HttpRequest, context: ChallengeContext, *, allow_preview: bool = True
) -> PageContext:
    """Extend `context` with `request`. With `allow_preview`, apply an organizer's preview mode."""
    role = context.role
    if (
        allow_preview
        and role.is_organizer
        and request.session.get(PREVIEW_SESSION_KEY) == context.challenge.slug
    ):
        role = Role(is_preview=True)
    return PageContext(
        context.challenge, context.phases, context.phase, role, request, timezone.now()
    )


@prepare_instances(deferred=["text"])
def _select_custom_pages(challenge_id: int) -> QuerySet[Page]:
    return Page.objects.filter(challenge=challenge_id).order_by("pk")
