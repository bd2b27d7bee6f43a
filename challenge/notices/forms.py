"""Forms of the announcement actions."""

from typing import Annotated

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import Form, MultilineText, NonEmpty, ObjectId, SingleLineText


class AnnouncementForm(Form):
    model_config = ConfigDict(title="News")

    title: Annotated[SingleLineText, NonEmpty]
    text: Annotated[MultilineText, NonEmpty] = Field(description="In Markdown.")
    email: bool = Field(True, title="Email it to all participants")


class AnnouncementIdForm(Form):
    model_config = ConfigDict(title="WhichAnnouncement")

    announcement: ObjectId
