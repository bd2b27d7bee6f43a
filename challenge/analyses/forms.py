"""Forms for adding and renaming a reference run."""

from typing import Annotated

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import NameText, NonEmpty
from irmaboard.challenge.runs.forms import RunDescriptionForm, RunIdForm

ReferenceName = Annotated[NameText, NonEmpty, Field(description="Boards and charts show it.")]


class ReferenceDescriptionForm(RunDescriptionForm):
    name: ReferenceName = Field("", validate_default=True)


class RenameReferenceForm(RunIdForm):
    model_config = ConfigDict(title="RenamedReference")

    name: ReferenceName
