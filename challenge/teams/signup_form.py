"""The form that creates an account through an invitation link."""

from typing import Any

from allauth.account.forms import SignupForm
from django import forms
from django.http import QueryDict

from irmaboard.challenge.accounts.addresses import is_address_taken


class InvitationSignupForm(SignupForm):  # type: ignore[misc]
    """allauth's form, with the invitation's `address` and the acceptance of `terms_version`."""

    accept_terms = forms.BooleanField()
    accepted_version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, *, address: str, terms_version: int) -> None:
        super().__init__(data, initial={"email": address})
        self.terms_version = terms_version
        self.has_existing_account = bool(address) and is_address_taken(address)
        self.fields["email"].disabled = True  # Django then ignores a submitted value.

    def clean(self) -> dict[str, Any]:
        cleaned_data: dict[str, Any] = super().clean()
        if cleaned_data.get("accepted_version") != self.terms_version:
            raise forms.ValidationError(
                "The terms changed while you were reading. Read them again.",
                code="terms_version_outdated",
            )
        return cleaned_data
