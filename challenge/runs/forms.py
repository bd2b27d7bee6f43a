"""Forms for submitting runs and for the actions on them."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import (
    DateTimeText,
    Form,
    MultilineText,
    NameText,
    NonEmpty,
    RunId,
    UrlText,
)
from irmaboard.challenge.teams.forms import TeamNameForm


class RunIdForm(Form):
    model_config = ConfigDict(title="WhichRun")

    run: RunId


class RunDescriptionForm(Form):
    model_config = ConfigDict(title="Description")

    name: NameText = Field("", description="The leaderboard shows it.")
    method: MultilineText = Field(
        "", max_length=5000, description="How the run was made, in plain text."
    )
    link: UrlText = Field("", description="To a paper or to code.")


class DescribeRunForm(RunDescriptionForm, RunIdForm):
    model_config = ConfigDict(title="DescribedRun")


class FinalRunForm(RunIdForm):
    model_config = ConfigDict(title="FinalChoice")

    final: bool = Field(True, title="It is a final run")


class ExtensionForm(TeamNameForm):
    model_config = ConfigDict(title="Extension")

    closes: Annotated[DateTimeText, NonEmpty] = Field(
        description="The team's deadline: 2027-03-31 18:00, or a date for the end of that day."
    )


class RunExclusionForm(RunIdForm):
    model_config = ConfigDict(title="Excluded")

    exclusion: Literal["hidden", "disqualified"] = Field(
        "hidden",
        description="The team is notified of the reason, which is public for a disqualification.",
    )
    reason: Annotated[MultilineText, NonEmpty] = Field(max_length=1000)
