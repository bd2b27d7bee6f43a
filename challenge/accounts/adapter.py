"""Connects allauth's pages to the mail queue and to the rules for addresses and tokens."""

from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from irmaboard.challenge.accounts import addresses
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.secret_links import SecretLink
from irmaboard.challenge.accounts.tokens import revoke_all_tokens
from irmaboard.challenge.notices.mail import enqueue_account_email


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    """The value of the setting ACCOUNT_ADAPTER."""

    def validate_unique_email(self, email: str) -> str:
        if addresses.is_address_taken(email):
            raise self.validation_error("email_taken")
        return email

    @transaction.atomic
    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        is_confirmed: bool = super().confirm_email(request, email_address)
        if is_confirmed:
            addresses.delete_unverified_duplicates(email_address.email)
        return is_confirmed

    @transaction.atomic
    def set_password(self, user: User, password: str) -> None:
        """Set `password`. Unless it is the first, revoke what the previous one gave access to."""
        is_first_password = not user.has_usable_password()
        user.set_password(password)
        user.save(update_fields=["password"])
        if is_first_password:
            return
        if token_count := revoke_all_tokens(user):
            revoked = f"{token_count} API {pluralize(token_count, 'token was,tokens were')} revoked"
            messages.warning(self.request, f"{revoked}. Create a new one on your account page.")
        # A user who signed up with another person's address could otherwise regain the account by
        # resetting the password through a secondary address.
        is_reset = self.request.user != user
        if is_reset and settings.IS_MAIL_CONFIGURED and not addresses.has_verified_address(user):
            for address in addresses.delete_secondary_addresses(user):
                messages.warning(self.request, f"The unverified address {address} was removed.")

    def should_send_confirmation_mail(
        self, request: HttpRequest, email_address: EmailAddress, signup: bool
    ) -> bool:
        return bool(settings.IS_MAIL_CONFIGURED)

    def format_email_subject(self, subject: str) -> str:
        return f"[{urlsplit(settings.SITE_URL).netloc}] {subject}"

    def send_confirmation_mail(
        self, request: HttpRequest, emailconfirmation: EmailConfirmationHMAC, signup: bool
    ) -> None:
        user, address = emailconfirmation.email_address.user, emailconfirmation.email_address.email
        link = SecretLink(purpose="verify-address", user_id=user.pk)
        self._enqueue_mail("accounts/mail/verify_address", address, {"account": user}, link)

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        if addresses.can_reset_password(user, email):
            link = SecretLink(purpose="reset-password", user_id=user.pk)
            self._enqueue_mail("accounts/mail/reset_password", email, {"account": user}, link)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        self._enqueue_mail(template_prefix, email, context)

    def _enqueue_mail(
        self,
        template_prefix: str,
        address: str,
        context: dict[str, Any],
        link: SecretLink | None = None,
    ) -> None:
        host = urlsplit(settings.SITE_URL).netloc
        site_context = {"email": address, "current_site": {"name": host, "domain": host}}
        message = self.render_mail(template_prefix, address, site_context | context)
        enqueue_account_email(address, message.subject, message.body, link)
