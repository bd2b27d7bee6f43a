"""Queries for the class list, and the changes that a new list makes to it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from allauth.account.models import EmailAddress
from django.db.models import QuerySet

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.courses.models import ClassList
from irmaboard.challenge.courses.reader import ParsedList, Person, read_class_list
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.challenge.teams.invitations import build_invitation_url
from irmaboard.challenge.teams.models import Enrollment, Membership
from irmaboard.evaluation.readers.files.input_file import InputFile

type EnrollmentStatus = Literal["joined", "not_approved", "invited", "not_invited"]


@dataclass(frozen=True)
class EnrollmentState:
    """An enrollment, and how far its person is from taking part."""

    enrollment: Enrollment
    status: EnrollmentStatus
    #: The URL of the open invitation, or "".
    link: str
    #: `Enrollment.evidence`, or ADDRESS if the account has since verified the listed address.
    evidence: Enrollment.Evidence | None
    #: Other accounts that tried the link or have the listed identifier, and have no row.
    candidates: list[str]

    @property
    def username(self) -> str:
        return self.enrollment.user.username if self.enrollment.user else ""


@dataclass(frozen=True)
class EnrollmentPlan:
    """The changes that `parsed` makes to the stored class list."""

    parsed: ParsedList
    #: By identifier, for each of `parsed.people`.
    changes: dict[str, Literal["new", "updated", "unchanged"]]
    #: The enrolled people whom `parsed` lacks. They stay enrolled.
    missing: list[Enrollment]

    @property
    def digest(self) -> str:
        missing = [enrollment.identifier for enrollment in self.missing]
        content = json.dumps([asdict(self.parsed), self.changes, missing])
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def summary(self) -> str:
        """Such as "3 new, 1 updated, 36 unchanged, 2 no longer on the list"."""
        changes = list(self.changes.values())
        counts = {name: changes.count(name) for name in ("new", "updated", "unchanged")}
        counts["no longer on the list"] = len(self.missing)
        return ", ".join(f"{count} {label}" for label, count in counts.items() if count)


def find_class_list(challenge: Challenge) -> ClassList | None:
    return ClassList.objects.filter(challenge=challenge).first()


def list_enrollments(challenge: Challenge) -> QuerySet[Enrollment]:
    """Return the enrollments in the order of the latest list, then those that it lacks."""
    return challenge.enrollments.select_related("user").order_by("-is_listed", "row_index", "pk")


def find_enrollment(challenge: Challenge, id_text: str) -> Enrollment | None:
    """Return the enrollment whose id is the unvalidated `id_text`, if any."""
    is_id = id_text.isdecimal() and len(id_text) <= 10
    return list_enrollments(challenge).filter(pk=int(id_text)).first() if is_id else None


def get_enrollment(challenge: Challenge, enrollment_id: int) -> Enrollment:
    """Return the enrollment with `enrollment_id`, or raise NotFoundError."""
    if enrollment := find_enrollment(challenge, str(enrollment_id)):
        return enrollment
    raise NotFoundError.from_message(
        "The class list has no such person. They may have been removed.",
        code="enrollment_not_found",
    )


def parse_upload(context: ChallengeContext, file: InputFile, column: str) -> ParsedList:
    """Read an organizer's `file` by `column`, by default the stored list's identifying column."""
    policy.require_organizer(context.role)
    stored = find_class_list(context.challenge)
    return read_class_list(file, column, stored.identifier_column if stored else "")


def plan_enrollment(challenge: Challenge, parsed: ParsedList) -> EnrollmentPlan:
    """Compare `parsed` with the enrollments of `challenge`."""
    stored = {enrollment.identifier: enrollment for enrollment in list_enrollments(challenge)}

    def classify_person(person: Person) -> Literal["new", "updated", "unchanged"]:
        if (enrollment := stored.pop(person.identifier, None)) is None:
            return "new"
        return (
            "unchanged" if enrollment.is_listed and enrollment.cells == person.cells else "updated"
        )

    changes = {person.identifier: classify_person(person) for person in parsed.people}
    return EnrollmentPlan(parsed, changes, list(stored.values()))


def list_enrollment_states(context: ChallengeContext) -> list[EnrollmentState]:
    """Return the state of each of `list_enrollments`. `context.role` must be an organizer."""
    policy.require_organizer(context.role)
    challenge = context.challenge
    enrollments = list(list_enrollments(challenge).prefetch_related("unlinked_users"))
    invitations = {
        invitation.enrollment_id: invitation
        for invitation in challenge.invitations.prefetch_related("claimants")
    }
    memberships = Membership.objects.filter(challenge=challenge)
    approvals = dict(memberships.values_list("user", "team__is_approved"))
    identifiers = challenge.enrollments.values("identifier")
    addresses = EmailAddress.objects.filter(email__in=identifiers, verified=True)
    owners = {address.email: address.user for address in addresses.select_related("user")}
    members = group_members_by_identifier(challenge)
    linked_ids = {enrollment.user_id for enrollment in enrollments}

    def build_state(enrollment: Enrollment) -> EnrollmentState:
        invitation, owner = invitations.get(enrollment.pk), owners.get(enrollment.identifier)
        status: EnrollmentStatus = "invited" if invitation else "not_invited"
        if enrollment.user_id in approvals:
            status = "joined" if approvals[enrollment.user_id] else "not_approved"
        evidence = Enrollment.Evidence(enrollment.evidence) if enrollment.user else None
        users = {*members.get(enrollment.identifier, []), *([owner] if owner else [])}
        users -= set(enrollment.unlinked_users.all())
        users |= set(invitation.claimants.all() if invitation else [])
        return EnrollmentState(
            enrollment,
            status,
            build_invitation_url(invitation) if invitation else "",
            Enrollment.Evidence.ADDRESS if owner and owner == enrollment.user else evidence,
            sorted(user.username for user in users if user.pk not in linked_ids),
        )

    return list(map(build_state, enrollments))


def group_members_by_identifier(challenge: Challenge) -> dict[str, Sequence[User]]:
    """Return the members of `challenge` by their lower-case usernames and addresses.

    Addresses may be unverified. A username with the syntax of an address is omitted.
    """
    members: dict[str, Sequence[User]] = {}
    users = User.objects.filter(membership__challenge=challenge)
    for user in users.prefetch_related("emailaddress_set"):
        addresses = [address.email.lower() for address in user.emailaddress_set.all()]  # type: ignore[attr-defined]
        for identifier in {*addresses, *([] if "@" in user.username else [user.username.lower()])}:
            members[identifier] = [*members.get(identifier, []), user]
    return members
