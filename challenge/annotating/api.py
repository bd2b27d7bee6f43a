"""API routes for stored models and annotation requests."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.utils import timezone
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import Field

from irmaboard.challenge.annotating import selectors, services
from irmaboard.challenge.annotating.models import Annotation
from irmaboard.challenge.annotating.selectors import ModelScore, RankedModel
from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Baselines"])


class ModelSummary(Schema):
    id: int = Field(alias="model.pk")
    name: str = Field(alias="model.baseline.name", description="The preset and changed options.")
    preset: str = Field(alias="model.preset")
    phase: str = Field(alias="model.baseline.phase.slug", description="Where it was scored.")
    score: ModelScore | None = Field(
        description="`total` is the score on the images of `split`. `mean` is that per image and "
        "scheme for a sum, and otherwise equal. Null if there is no score that you may see."
    )
    higher_is_better: bool = Field(alias="column.higher_is_better")


class ModelList(Schema):
    rows: list[ModelSummary]


class AnnotationSummary(Schema):
    id: int
    status: Literal["queued", "running", "done", "failed", "cancelled"] = Field(alias="job.state")
    reason: str = Field(alias="job.failure_message", description="Why it failed.")
    created_at: datetime = Field(alias="job.created_at")
    model_name: str = Field(alias="model.baseline.name")
    files: list[str]


class AnnotationList(Schema):
    count: int
    rows: list[AnnotationSummary]


class AnnotationState(AnnotationSummary):
    result: dict[str, Any] | None = Field(
        description="`images` as `irmaboard annotate --json` gives them, and `problems` with the "
        "files that could not be read."
    )


@router.get(
    "/challenges/{slug}/models",
    operation_id="challenge_annotating_api_list_models",
    summary="List Models",
    description=(
        "The models that can label new images, best first by the `mean` of the scores shown."
    ),
    response=ModelList,
)
def list_models(request: TokenRequest, slug: str) -> dict[str, list[RankedModel]]:
    return {"rows": selectors.list_models(resolve_context(request.auth, slug))}


@router.post(
    "/challenges/{slug}/annotations",
    operation_id="challenge_annotating_api_annotate",
    summary="Annotate",
    description=(
        "Label PNG, JPEG or DICOM files. For research, not for patient care. `model` "
        "is a model's id, or a preset's name for its best model. The default is the "
        "best of all."
    ),
    response={202: AnnotationState},
)
def create_annotation(
    request: TokenRequest,
    slug: str,
    file: File[list[UploadedFile]] = [],  # noqa: B006 - ninja copies defaults
    model: Form[str] = "",
) -> Status[Annotation]:
    context, now = resolve_context(request.auth, slug), timezone.now()
    annotation = services.request_annotation(context, file, model=model, user=request.auth, now=now)
    return Status(202, annotation)


@router.get(
    "/challenges/{slug}/annotations",
    operation_id="challenge_annotating_api_list_annotations",
    summary="List Annotations",
    description="Your own requests, newest first and 50 a page. Each is deleted after a day.",
    response=AnnotationList,
)
def list_annotations(
    request: TokenRequest, slug: str, page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
) -> dict[str, Any]:
    rows = selectors.list_annotations(resolve_context(request.auth, slug), request.auth)
    return {"count": rows.count(), "rows": rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]}


@router.get(
    "/challenges/{slug}/annotations/{int:annotation_id}",
    operation_id="challenge_annotating_api_annotation",
    summary="Annotation",
    description="One of your own, for a day. Ask again until it is `done`.",
    response=AnnotationState,
)
def get_annotation(request: TokenRequest, slug: str, annotation_id: int) -> Annotation:
    return selectors.get_annotation(
        resolve_context(request.auth, slug), annotation_id, request.auth
    )
