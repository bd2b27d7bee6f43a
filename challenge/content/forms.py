"""Forms of the content app."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from irmaboard.challenge.core.fields import Form, HiddenField, SingleLineText

Audience = Literal["participants", "everyone", "phase"]


class ExtraFileSettings(Form):
    description: SingleLineText = Field("", description="Shown beside its name.")
    audience: Audience = Field(
        "participants",
        description="With phase, participants get it together with that phase's test images.",
    )
    with_phase: SingleLineText = Field(
        "", title="Phase", description="The phase's name, if the audience is phase."
    )


class FileNameForm(Form):
    model_config = ConfigDict(title="WhichFile")

    name: Annotated[SingleLineText, HiddenField]


class ExtraFileForm(ExtraFileSettings, FileNameForm):
    model_config = ConfigDict(title="EditedExtraFile")


class ManifestExtraFile(ExtraFileSettings):
    """The keys of one `[[extra_files]]` entry of `challenge.toml`, apart from its file."""

    #: If it is omitted, the file is withheld only if it may disclose a test set.
    withheld: bool | None = None
