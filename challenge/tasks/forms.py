"""Forms of the tasks app. A setting has one name on pages, in the API and in `challenge.toml`."""

from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

from irmaboard.challenge.core.fields import (
    Count,
    DateTimeText,
    Form,
    Fraction,
    HiddenField,
    JsonText,
    MultilineText,
    NameText,
    NonEmpty,
    OptionalLimit,
    SingleLineText,
    Slug,
    StringList,
    UrlText,
    use_widget,
)
from irmaboard.challenge.core.questions import QuestionList
from irmaboard.challenge.tasks.models import Challenge


def _validate_time_zone(name: str) -> str:
    if name not in available_timezones():
        raise PydanticCustomError(
            "unknown_time_zone",
            "Unknown time zone. Enter an IANA name such as Europe/Berlin, or UTC",
        )
    return name


Title = Annotated[SingleLineText, NonEmpty]
TimeZoneName = Annotated[SingleLineText, AfterValidator(_validate_time_zone), use_widget("zone")]
MAX_SCHEME_METRICS = 20
_MetricSpecs = Annotated[list[SingleLineText], Field(max_length=MAX_SCHEME_METRICS)]
_TermWeight = Annotated[float, Field(gt=0, le=1_000_000)]
_TIME_ZONE_HELP = "Dates are parsed in this time zone. A daily quota renews at its midnight."


class ChallengeSettings(Form):
    title: Title = "Untitled"
    description: MultilineText = Field("", description="The task, in Markdown.")
    terms: MultilineText = Field(
        "Label the test images with your method alone, and not by hand.",
        title="Terms of data use",
        description="In Markdown. If you change them, participants must accept them again.",
    )
    time_zone: TimeZoneName = Field(
        "UTC", description=f"{_TIME_ZONE_HELP} Changing it does not move existing deadlines."
    )
    registration: Literal["open", "approval", "invitation"] = Field(
        "approval", description="Whether anyone may join, those you approve, or those you invite."
    )
    team_size: Count = Field(5, ge=1, description="The maximum number of members of a team.")
    board_visibility: Literal["public", "participants", "pseudonymous"] = Field(
        "public",
        title="Leaderboards",
        description="Whether anyone sees them, only participants, or anyone but with pseudonyms "
        "in place of team names, and without run names, methods and links.",
    )
    baseline_allowance: Count = Field(
        0, description="Baselines that a team may start here each day."
    )
    open_annotate: bool = Field(
        False,
        title="Open the Annotate page while a phase is blind",
        description="Participants could then label the test images with the baselines' models.",
    )
    images_url: UrlText = Field(
        "", title="Link to the images", description="If they are hosted elsewhere."
    )
    synthetic: bool = Field(False, title="Say that the images are synthetic")


class PhaseSettings(Form):
    name: Slug = Field("test", description="One word, such as validation.")
    opens: DateTimeText = Field(
        "", description="2027-03-01, or 2027-03-01 09:00. Empty to open immediately."
    )
    closes: DateTimeText = Field(
        "", description="A date alone means the end of that day. Empty for no deadline."
    )
    data_release: DateTimeText = Field(
        "", description="Set it to release the test images before the phase opens."
    )
    reveal: DateTimeText = Field(
        "", description="When the final scores are revealed. Empty for a manual reveal."
    )
    public_share: Fraction = Field(
        0.3,
        description="The fraction of test images used for live scores: 0.3 or 30%. With 0 there "
        "is no feedback. The other images decide the final ranking.",
    )
    daily_quota: OptionalLimit = Field(
        5, description="Runs per team and calendar day. Empty for no limit."
    )
    total_quota: OptionalLimit = Field(None, description="Total runs per team. Empty for no limit.")
    final_runs: Count = Field(
        2, ge=1, description="How many runs a team may choose to be ranked by."
    )
    ladder: bool = Field(
        False,
        title="Use the Ladder",
        description="A team's public score then moves only when a run is clearly better.",
    )
    late_runs: bool = Field(
        False,
        title="Accept late runs",
        description="After the deadline, runs are still scored and use quota, but are not ranked.",
    )
    list_late_runs: bool = Field(
        False,
        title="List late runs below the leaderboard",
        description="Otherwise only their team and the organizers see them.",
    )
    schemes: StringList = Field(
        [], description="The schemes to score, separated by commas. Empty for all."
    )


class ScoringForm(Form):
    """The `metrics` of each scheme in `challenge.toml`, and the keys of its `[ranking]`."""

    model_config = ConfigDict(title="Scoring")

    metrics: Annotated[dict[NameText, _MetricSpecs], JsonText] = Field(
        {},
        max_length=100,
        description='By scheme, as in {"findings": ["roc_auc", "f1:average=micro"]}. The first '
        "ranks the scheme. An omitted scheme has its default metric.",
    )
    method: Literal["sum", "mean", "mean_rank"] = Field(
        "sum", description="How the terms make up the total."
    )
    terms: Annotated[dict[SingleLineText, _TermWeight], JsonText] = Field(
        {},
        max_length=1000,
        description='Weights, as in {"findings/roc_auc": 2}. Empty for the first metrics.',
    )
    tie_break: SingleLineText = Field("shared", description="shared, earlier or SCHEME/METRIC.")


class PageSettings(Form):
    title: Annotated[NameText, NonEmpty] = Field(description="It becomes a tab.")
    text: MultilineText = Field("", description="In Markdown.")
    participants_only: bool = Field(
        False,
        title="For participants only",
        description="Others then see neither the page, nor its tab, nor its images.",
    )


class ManifestSettings(ChallengeSettings):
    """The top-level settings of `challenge.toml`."""

    benchmark: bool = False
    pages: list[PageSettings] = []
    questions: QuestionList = []


class NewChallengeForm(Form):
    model_config = ConfigDict(title="NewChallenge")

    title: Title
    slug: Slug = Field(title="Short name", description="For URLs and commands, as in shapes-2027.")
    time_zone: TimeZoneName = Field("UTC", description=_TIME_ZONE_HELP)
    benchmark: bool = Field(
        False,
        title="Make it a benchmark",
        description="Only for test labels that are public anyway: it scores all test images "
        "exactly and without a quota, which discloses their labels. Otherwise it is blind.",
    )


class PageForm(PageSettings):
    model_config = ConfigDict(title="EditedPage")

    page: Annotated[SingleLineText, HiddenField] = Field(
        "", description="The slug of the page to replace."
    )


class PageSlugForm(Form):
    model_config = ConfigDict(title="WhichPage")

    page: Annotated[SingleLineText, HiddenField]


class UsernameForm(Form):
    model_config = ConfigDict(title="WhichUser")

    username: SingleLineText = Field(description="A username or an email address.")


#: The default settings of a challenge whose dataset is an IRMA release.
IRMA_CHALLENGE_SETTINGS = {
    "title": "ImageCLEF medical image annotation",
    "description": (
        "Say what each radiograph shows: how it was taken, from which direction, which part of "
        "the body and which biological system. Learn from the labelled training images, then "
        "submit a run that labels every test image."
    ),
    "terms": (
        "The IRMA images and labels are courtesy of TM Deserno, Dept. of Medical Informatics, "
        "RWTH Aachen, Germany (doi:10.18154/RWTH-2016-06143). Credit them wherever you use them."
        "\n\nDo not redistribute the images.\n\nLabel the test images with your method alone: not "
        "by hand, and not from published copies of their labels."
    ),
    "images_url": "https://doi.org/10.18154/RWTH-2016-06143",
}


def get_challenge_settings(challenge: Challenge) -> dict[str, Any]:
    """Return the value of each field of `ChallengeSettings` for `challenge`."""
    return {name: getattr(challenge, name) for name in ChallengeSettings.model_fields}
