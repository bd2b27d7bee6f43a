"""API schemas that runs and leaderboards share."""

from typing import Annotated

from ninja import Schema
from pydantic import ConfigDict, Field

MetricValues = Annotated[
    dict[str, dict[str, float | None]],
    Field(description="By scheme, and by metric as the organizer wrote it. Null is undefined."),
]


class ColumnDescription(Schema):
    model_config = ConfigDict(title="Column")

    name: str = Field(description="`total`, a scheme for its first metric, or `SCHEME/METRIC`.")
    label: str
    higher_is_better: bool
    decimals: int = Field(description="How many decimals the site shows.")
    scheme: str | None = Field(description="With `metric`, its key in `metrics`. Null for `total`.")
    metric: str | None
