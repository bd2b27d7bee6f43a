"""Forms of the account pages and API."""

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import Form, SingleLineText


class AccountDeletionForm(Form):
    model_config = ConfigDict(title="Deletion")

    username: SingleLineText = Field(title="Type your username to confirm")
