"""Forms for joining a challenge and for the actions on teams."""

from typing import Annotated

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import (
    Count,
    Form,
    HiddenField,
    NameText,
    NonEmpty,
    ObjectId,
    SingleLineText,
    StringList,
    use_widget,
)
from irmaboard.challenge.questions.forms import RawAnswers


class TeamNameForm(Form):
    model_config = ConfigDict(title="WhichTeam")

    team: Annotated[SingleLineText, HiddenField]


class ExtraQuotaForm(TeamNameForm):
    model_config = ConfigDict(title="Extra")

    daily: Count = Field(0, title="More runs a day")
    total: Count = Field(0, title="More runs in all")


class InviteParticipantsForm(Form):
    model_config = ConfigDict(title="Invited")

    people: Annotated[StringList, use_widget("text")] = Field(
        min_length=1, description="Usernames or email addresses, one per line."
    )


class InvitationIdForm(Form):
    model_config = ConfigDict(title="WhichInvitation")

    invitation: ObjectId


class RenameTeamForm(Form):
    model_config = ConfigDict(title="TeamName")

    name: Annotated[NameText, NonEmpty] = Field(description="The leaderboard shows it.")


class TeammateForm(Form):
    model_config = ConfigDict(title="Teammate")

    username: SingleLineText


class NoticeIdForm(Form):
    notice: ObjectId


class JoinForm(Form):
    model_config = ConfigDict(title="Joining")

    accept_terms: bool = Field(False, examples=[True])
    invitation: SingleLineText = ""
    #: The version of the terms that the user read, if the page or the client knows it.
    terms_version: int | None = None
    answers: RawAnswers = Field({}, description="To the registration questions, by key.")
