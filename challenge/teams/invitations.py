"""Resolution of invitations to users, codes and URLs."""

from allauth.account.models import EmailAddress
from django.conf import settings
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from django.urls import reverse

from irmaboard.challenge.accounts.addresses import find_user_by_address
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Invitation


def find_verified_owner(address: str) -> User | None:
    """Return the user who has verified `address`, if any.

    An invitation gives access to the data, so it needs verification even on a site without mail.
    """
    addresses = EmailAddress.objects.filter(email=address.lower(), verified=True)
    return User.objects.filter(emailaddress__in=addresses).first()


def list_user_invitations(challenge: Challenge, user: User, code: str = "") -> QuerySet[Invitation]:
    """Return the invitations that admit `user`: those to the account or to its verified addresses.

    A link's `code` adds its invitation if the account has the invitee's address, even unverified,
    or their listed username. A forwarded link thus admits no other existing account.
    """
    addresses = EmailAddress.objects.filter(user=user).values_list(Lower("email"))
    is_invitee = Q(address__in=addresses) | Q(
        enrollment__identifier=user.username.lower(), email=""
    )
    has_link = Q(code=code) & (is_invitee | Q(is_personal=False))
    is_open_to_user = Q(user=None) & (has_link | Q(address__in=addresses.filter(verified=True)))
    invitations = challenge.invitations.alias(address=Lower("email"))
    return invitations.filter(Q(user=user) | is_open_to_user).exclude(
        enrollment__unlinked_users=user
    )


def find_invitation_by_code(slug: str, code: str) -> Invitation | None:
    """Return the unused invitation to the challenge `slug` whose link has `code`, if any."""
    # PostgreSQL rejects text that contains NUL.
    if not (code and f"{slug}{code}".isprintable()):
        return None
    return Invitation.objects.filter(challenge__slug=slug, code=code, user=None).first()


def get_signup_address(invitation: Invitation) -> str:
    """Return the address of an account that is created through `invitation`, or "" for none.

    Without a mail server an address has one account, which may be one that an organizer unlinked.
    """
    enrollment, holder = invitation.enrollment, find_user_by_address(invitation.email)
    is_held = enrollment and holder and enrollment.unlinked_users.contains(holder)
    return "" if is_held else invitation.email


def build_invitation_path(invitation: Invitation) -> str:
    """Return the path at which `invitation` is redeemed. An invited user needs no code in it."""
    slug = invitation.challenge.slug
    if invitation.user_id:
        return reverse("data", args=[slug])
    return reverse("invitation", args=[slug], query={"invitation": invitation.code})


def build_invitation_url(invitation: Invitation) -> str:
    """Return the absolute URL of `build_invitation_path(invitation)`."""
    return f"{settings.SITE_URL}{build_invitation_path(invitation)}"
