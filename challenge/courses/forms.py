"""Forms for the class list and the grade sheet."""

from typing import Annotated

from pydantic import Field

from irmaboard.challenge.core.fields import Form, HiddenField, ObjectId, SingleLineText


class EnrollmentIdForm(Form):
    enrollment: ObjectId


class LinkAccountForm(EnrollmentIdForm):
    username: SingleLineText


class UnlinkAccountForm(EnrollmentIdForm):
    revoke_approval: bool = Field(
        default=False,
        title="Also revoke the approval of its team",
        description="Otherwise the account goes on taking part, marked as not on the list.",
    )


class GradeReferenceForm(Form):
    reference: Annotated[SingleLineText, HiddenField] = Field(
        "", description="The name of a baseline or reference run. Empty selects the default."
    )
