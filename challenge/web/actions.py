"""Actions: operations on a challenge that consist of a form and a handler.

Each action has a page and an API route. Its handler runs after a permission check and under the
challenge's lock, and an organizer's action is recorded in the audit log.

To add one, decorate its handler with `define_action` and list it in `action_registry`.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from functools import partial
from typing import Any, cast, get_type_hints

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.confirmation import require_confirmation
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.core.fields import Form
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.selectors import ChallengeContext, resolve_context
from irmaboard.challenge.web.edits import merge_edit
from irmaboard.evaluation.problems import InputError, join_words

type Handler = Callable[[ActionContext, Any], str]
#: Takes the context and the page's query parameters.
type QueryCallback[Result] = Callable[[ActionContext, Mapping[str, Any]], Result]
#: Takes the context, a field's name and its value.
type Normalizer = Callable[[ActionContext, str, Any], object]


class RequiredRole(Enum):
    """The role in a challenge that may execute an action."""

    ORGANIZER = auto()
    TEAM_MEMBER = auto()


@dataclass(frozen=True)
class ActionContext(ChallengeContext):
    """The challenge context in which a handler runs, with the user and the request's time."""

    user: User
    now: datetime
    #: Codes of the warnings that the user has confirmed.
    confirmations: tuple[str, ...] = ()

    def require_confirmation(self, warning: str) -> None:
        """Abort and roll back the action unless the user has confirmed `warning`.

        `warning` names what would be lost. A page shows it above a button that confirms it. The
        API responds with 409 and the value for `?confirm=`.
        """
        require_confirmation(warning, self.confirmations)


class Unchanged(str):
    """A handler's message when the state was already as requested. It is not audited."""

    __slots__ = ()


@dataclass(frozen=True)
class Preconditions:
    """What the user saw or confirmed before the request. An empty field is not checked."""

    confirmations: tuple[str, ...] = ()
    #: The field values that an edit started from.
    expected: Mapping[str, Any] = field(default_factory=dict)
    subject_digest: str = ""


@dataclass(frozen=True)
class ActionSubject:
    """The description, on an action's page, of the state that the action applies to."""

    summary: list[str]
    warnings: list[str]
    phase_id: int | None

    @property
    def digest(self) -> str:
        content = json.dumps([self.summary, self.warnings, self.phase_id])
        return hashlib.sha256(content.encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Action:
    """The definition of an action. `define_action` creates it and documents its fields."""

    name: str
    title: str
    help_text: str
    handler: Handler
    success_url_name: str
    required_role: RequiredRole
    requires_phase: bool
    get_initial_values: QueryCallback[Mapping[str, Any]] | None
    get_warnings: Callable[[ChallengeContext], list[str]]
    get_summary: QueryCallback[list[str]]
    normalize_value: Normalizer

    @property
    def is_for_organizers(self) -> bool:
        return self.required_role is RequiredRole.ORGANIZER

    @property
    def form_class(self) -> type[Form]:
        """The type of the handler's `form` parameter."""
        return cast(type[Form], get_type_hints(self.handler)["form"])

    def authorize_user(
        self, user: User, slug: str, phase_slug: str, now: datetime
    ) -> ActionContext:
        """Return the context for `user`, or raise PermissionDeniedError."""
        context = resolve_context(user, slug, phase_slug)
        if self.is_for_organizers:
            policy.require_organizer(context.role)
        else:
            policy.require_team(context.role)
        if self.requires_phase and not phase_slug and len(context.phases) > 1:
            phase_slugs = join_words([phase.slug for phase in context.phases], "or")
            message = f"The challenge has several phases. Set ?phase= to {phase_slugs}."
            raise InputError.from_message(message, code="phase_required")
        return ActionContext(**vars(context), user=user, now=now)

    def get_subject(self, context: ActionContext, query: Mapping[str, Any]) -> ActionSubject:
        phase_id = context.phase.pk if self.requires_phase else None
        return ActionSubject(self.get_summary(context, query), self.get_warnings(context), phase_id)

    def execute_handler(
        self,
        user: User,
        slug: str,
        phase_slug: str,
        form: Form,
        now: datetime,
        preconditions: Preconditions,
    ) -> str:
        """Run the handler on `form` under the challenge's lock, and return its message."""
        with lock_challenge(self.authorize_user(user, slug, phase_slug, now).challenge):
            # Reload, since another transaction may have committed before the lock was acquired.
            context = self.authorize_user(user, slug, phase_slug, now)
            context = replace(context, confirmations=preconditions.confirmations)
            form = self._apply_preconditions(context, form, preconditions)
            message = self.handler(context, form)
            is_audited = self.is_for_organizers and not isinstance(message, Unchanged)
            if is_audited and context.challenge.pk:  # the handler may have deleted the challenge
                create_audit_entry(
                    context.challenge, user, self.name, message, form.get_submitted_fields()
                )
        return message

    def _apply_preconditions(
        self, context: ActionContext, form: Form, preconditions: Preconditions
    ) -> Form:
        """Return `form` merged with concurrent edits, or raise ConflictError."""
        query, digest = form.get_submitted_fields(), preconditions.subject_digest
        if self.get_initial_values and preconditions.expected:
            form = merge_edit(
                form,
                expected=preconditions.expected,
                current=self.get_initial_values(context, query),
                normalize=partial(self.normalize_value, context),
            )
        if digest and digest != self.get_subject(context, query).digest:
            raise ConflictError.from_message(
                "Nothing was done: what this page describes has changed since you opened it. "
                "Review it, then submit the form again.",
                code="stale_page",
            )
        return form


def define_action(
    *,
    name: str,
    title: str,
    help_text: str,
    success_url_name: str = "manage",
    required_role: RequiredRole = RequiredRole.ORGANIZER,
    requires_phase: bool = False,
    get_initial_values: QueryCallback[Mapping[str, Any]] | None = None,
    get_warnings: Callable[[ChallengeContext], list[str]] = lambda _context: [],
    get_summary: QueryCallback[list[str]] = lambda _context, _query: [],
    normalize_value: Normalizer = lambda _context, _name, value: value,
) -> Callable[[Handler], Action]:
    """Return a decorator that turns a handler into an `Action`, for `action_registry` to list.

    The handler takes `(context: ActionContext, form: SomeForm)` and returns the confirmation
    message. The annotation of `form` determines the page's fields and the API's request body.

    Parameters
    ----------
    name
        Last segment of the action's URLs, and its value in the audit log. It must never change.
    title, help_text
        Shown on the action's page and in the API documentation.
    success_url_name
        URL name of the page to redirect to after success.
    required_role
        Who may execute the action. Only organizers' actions are audited.
    requires_phase
        Whether the action applies to one phase. If there are several, `?phase=` is then required.
    get_initial_values
        For an edit, returns the current values of the fields. `form.get_submitted_fields()` then
        has only the fields that the user changed, and the other fields hold their current values.
    get_warnings, get_summary
        Return the page's warnings, and its description of the target. If either has changed since
        the page was rendered, submitting its form raises ConflictError.
    normalize_value
        Maps equivalent values of a field to one value, for the comparison of concurrent edits.
    """

    def build_action(handler: Handler) -> Action:
        return Action(
            name=name,
            title=title,
            help_text=help_text,
            handler=handler,
            success_url_name=success_url_name,
            required_role=required_role,
            requires_phase=requires_phase,
            get_initial_values=get_initial_values,
            get_warnings=get_warnings,
            get_summary=get_summary,
            normalize_value=normalize_value,
        )

    return build_action
