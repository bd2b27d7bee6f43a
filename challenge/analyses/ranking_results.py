"""The result of a ranking analysis. Its field names are stored keys and the keys of the API."""

from typing import Literal

from pydantic import BaseModel, Field

from irmaboard.evaluation.statistics.ensembles import EnsembleMethod
from irmaboard.evaluation.statistics.groups import ResamplingUnit


class AnalyzedColumn(BaseModel):
    label: str
    decimals: int
    is_sum: bool = Field(description="Whether its values in `subgroups` are divided by the rows.")


class BoardStability(BaseModel):
    board: str
    winner: str
    first_fraction: float | None = Field(description="The resamples in which the winner is first.")
    median_tau: float | None = Field(description="Kendall's tau between ranking and resample.")
    low_tau: float | None
    high_tau: float | None


class MethodAgreement(BaseModel):
    method: str = Field(description="`board:NAME`, `mean`, `median`, `mean_rank` or `image_rank`.")
    label: str
    winners: list[str]
    tau: float | None = Field(description="Kendall's tau with the official ranking.")


class TeamRanks(BaseModel):
    rank: int
    team: str
    run: int
    first_fraction: float | None
    ranks: dict[str, int] = Field(description="By `method`.")


class EnsembleScore(BaseModel):
    size: int = Field(description="The number of best teams whose runs are combined.")
    methods: list[EnsembleMethod]
    board: str
    value: float | None
    low: float | None
    high: float | None
    gain: float | None = Field(description="Over the best team's run. Positive is better.")
    p_value: float | None


class SubgroupScore(BaseModel):
    column: str
    subgroup: str
    rows: int
    team: str
    run: int
    board: str
    value: float | None
    low: float | None
    high: float | None


class NearCopyPair(BaseModel):
    earlier_team: str
    earlier_run: int
    later_team: str
    later_run: int
    scheme: str
    basis: Literal["scores", "errors"]
    similarity: float
    shared_count: int = Field(description="Classes with matching scores, or identical errors.")
    compared_count: int
    classes: list[str]


class RankingResult(BaseModel):
    ranking: Literal["final", "public"]
    resampling_unit: ResamplingUnit
    columns: dict[str, AnalyzedColumn]
    stability: list[BoardStability]
    methods: list[MethodAgreement]
    teams: list[TeamRanks]
    ensembles: list[EnsembleScore]
    subgroups: list[SubgroupScore]
    omitted_subgroups: dict[str, int] = Field(description="By column, the smallest ones.")
    near_copies: list[NearCopyPair] = Field(description="The closest runs of each pair of teams.")
    omitted_near_copies: int
