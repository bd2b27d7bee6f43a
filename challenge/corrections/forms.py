"""The forms of the actions that apply or discard a proposal."""

from typing import Annotated

from pydantic import Field

from irmaboard.challenge.core.fields import Form, InternalIdField, SingleLineText


class CorrectionIdForm(Form):
    correction: Annotated[SingleLineText, InternalIdField] = Field(
        "", description="The id of the proposal that you reviewed. Empty for the current one."
    )


class ScoringChangeIdForm(Form):
    change: Annotated[SingleLineText, InternalIdField] = Field(
        "", description="The id of the proposal that you reviewed. Empty for the current one."
    )
