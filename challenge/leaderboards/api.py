"""API endpoints for leaderboards and the export of results."""

from datetime import datetime
from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Router, Schema
from pydantic import ConfigDict, Field

from irmaboard.challenge.leaderboards.cache import get_board_json
from irmaboard.challenge.leaderboards.views import build_results_response
from irmaboard.challenge.runs.schemas import ColumnDescription, MetricValues
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous
from irmaboard.evaluation.schemes.base import TOTAL
from irmaboard.evaluation.statistics.groups import ResamplingUnit

router = Router(tags=["Leaderboards"])


class LeaderboardRow(Schema):
    model_config = ConfigDict(title="Row")

    rank: int | None = Field(description="Null for a reference run or a late run.")
    team: str = Field(description="On a pseudonymous board, the pseudonym of any other team.")
    baseline: bool
    reference: bool = Field(description="Whether the organizers entered it for comparison.")
    run: int
    run_name: str
    received_at: datetime
    scores: dict[str, float | None] = Field(
        description="Each scheme's first metric, and `total`. Null is undefined."
    )
    metrics: MetricValues
    interval: tuple[float, float] | None = Field(
        description="95% confidence interval. Null under the Ladder."
    )
    rank_range: tuple[int, int] | None = Field(
        description="95% interval of the rank. It is updated a few seconds after a new run."
    )
    tied_with_leader: bool | None = Field(description="By a paired test with Holm's correction.")
    gain: float | None = Field(description="This row's improvement on the best baseline.")


class Leaderboard(Schema):
    model_config = ConfigDict(title="Ranking")

    count: int
    rows: list[LeaderboardRow]
    board: str = Field(description="The name of the column that ranks the rows.")
    columns: list[ColumnDescription]
    statistics_failed: bool = Field(
        description="Whether the job that computes rank ranges, ties and gains has failed, which "
        "leaves them null. An organizer retries it with retry-statistics."
    )
    phase: str
    public_share: float = Field(description="With 0, the public ranking stays empty.")
    ladder: bool = Field(description="Whether the scores are the teams' Ladder values.")
    published: dict[str, float] = Field(description="Totals of 2009, quoted and not recomputed.")
    final: bool = Field(description="Whether this is the final ranking, from the private images.")
    resampling_unit: ResamplingUnit = Field(
        description="Of intervals, rank ranges, ties and the Ladder. A group is the images of one "
        "patient, or the copies of one image."
    )
    visibility: Literal["public", "participants", "pseudonymous"]
    pseudonym: str | None = Field(
        description="What others see in place of your team's name. Your own row has its real name."
    )
    late_count: int | None = Field(description="Null unless the phase lists its late runs.")
    late_rows: list[LeaderboardRow] | None = Field(
        description="Unranked runs from after the deadline, newest first, paged by `late_page`."
    )
    late_final: bool = Field(description="Whether `late_rows` have final scores, or public ones.")


@router.get(
    "/challenges/{slug}/leaderboard",
    operation_id="challenge_leaderboards_api_leaderboard",
    summary="Leaderboard",
    description=(
        "Each team's best run, 50 rows a page. `scheme` and `metric` choose the board. "
        "Once the phase is revealed it gives the final ranking, unless `ranking` is `public`. "
        "A board for participants requires a token. On a pseudonymous one, it identifies your row."
    ),
    response=Leaderboard,
    # A public board does not look up the token, which would cost a query.
    auth=None,
    openapi_extra={"security": [{}, {"Bearer": []}]},
)
def get_leaderboard(
    request: HttpRequest,
    slug: str,
    scheme: str = TOTAL,
    metric: str = "",
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1,
    phase: str = "",
    ranking: Literal["", "public", "final"] = "",
    runs: Literal["best", "all"] = "best",
    search: str = "",
    late_page: Annotated[int, Field(ge=1, le=1_000_000)] = 1,
) -> HttpResponse:
    # The cached JSON bypasses response validation, which would only add latency.
    content = get_board_json(
        slug,
        authenticate_viewer=lambda: Bearer()(request) or allow_anonymous(request),
        phase_slug=phase,
        page=page,
        late_page=late_page,
        name=scheme,
        metric=metric,
        ranking=ranking,
        runs=runs,
        search=search,
    )
    return HttpResponse(content, "application/json")


@router.get(
    "/challenges/{slug}/results.{kind}",
    operation_id="challenge_leaderboards_api_results",
    summary="Results",
    description="Every run of every phase, with its public and private scores and its ranks.",
    tags=["Organizing"],
)
def download_results(
    request: TokenRequest, slug: str, kind: Literal["csv", "json"]
) -> HttpResponse:
    return build_results_response(resolve_organizer_context(request.auth, slug), request.auth, kind)
