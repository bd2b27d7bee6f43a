"""Queries for annotation requests, and for stored models ranked by their visible scores."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.annotating.models import Annotation, KeptModel
from irmaboard.challenge.baselines.selectors import can_view_run
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.datasets.ground_truth import load_public_mask
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.columns import BoardColumn, get_board_columns
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.selectors import load_visible_scores
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.schemes.base import TOTAL

#: Without scores, these presets come first.
_PREFERRED_PRESETS = ("fusion", "fusion-deep")


@dataclass(frozen=True)
class ModelScore:
    """The score by which a stored model is ranked."""

    #: The run's total on the images of `split`, or its first metric if the total is a mean rank.
    total: float
    #: `total`, per image and scheme if it is a sum over images, which grows with a phase's size.
    mean: float
    #: "ladder" is the Ladder's value after the run, which may be that of an earlier run.
    split: Literal["all", "public", "ladder", "private"]


@dataclass(frozen=True)
class RankedModel:
    model: KeptModel
    #: None if the run has no score that the viewer may see.
    score: ModelScore | None
    #: The label, direction and decimals of `score`.
    column: BoardColumn


def rank_models(role: Role, challenge: Challenge) -> list[RankedModel]:
    """Return the models of `challenge`, best first, using only the scores that `role` may see."""
    queryset = challenge.kept_models.select_related(
        "baseline__phase__challenge",
        "baseline__run__phase__challenge",
        "baseline__run__team",
        "baseline__run__job",
    )
    models = list(queryset.defer("baseline__run__predictions"))
    runs_by_phase: defaultdict[Phase, list[Run]] = defaultdict(list)
    for model in models:
        if (run := model.baseline.run) and can_view_run(role, run):
            runs_by_phase[run.phase].append(run)
    scores: dict[int | None, ModelScore | None] = {
        run_id: _select_score(phase, visible_scores)
        for phase, runs in runs_by_phase.items()
        for run_id, visible_scores in load_visible_scores(role, phase, runs).items()
    }
    ranked_models = []
    for model in models:
        phase, score = model.baseline.phase, scores.get(model.baseline.run_id)
        columns = get_board_columns(phase, final=bool(score and score.split == "private"))
        ranked_models.append(RankedModel(model, score, columns[_get_column_name(phase)]))
    return sorted(ranked_models, key=_compute_sort_key)


def _get_column_name(phase: Phase) -> str:
    """Return the column that ranks models. A mean rank would compare them with the teams."""
    rules = load_scoring_rules(phase)
    return rules.schemes[0].name if rules.ranking.method == "mean_rank" else TOTAL


def _select_score(phase: Phase, visible_scores: policy.VisibleScores) -> ModelScore | None:
    """Return the private score if `visible_scores` has one, otherwise the public score."""
    name = _get_column_name(phase)
    is_private = name in visible_scores.private_scores
    total = (visible_scores.private_scores if is_private else visible_scores.scores).get(name)
    if total is None:
        return None
    rules, mean = load_scoring_rules(phase), total
    terms = rules.terms if name == TOTAL else [rules.columns[name]]
    if all(term.metric and term.metric.is_sum for term in terms):
        mean /= int((load_public_mask(phase.split_id) != is_private).sum()) * len(terms)
    if is_private:
        return ModelScore(total, mean, "private")
    if phase.ladder:
        return ModelScore(total, mean, "ladder")
    return ModelScore(total, mean, "public" if phase.is_blind else "all")


def _compute_sort_key(ranked_model: RankedModel) -> tuple[float, bool, bool, int]:
    """Sort by score. Ties prefer default options, then `_PREFERRED_PRESETS`, then older models."""
    model, score = ranked_model.model, ranked_model.score
    sign = -1 if ranked_model.column.higher_is_better else 1
    return (
        policy.round_for_ranking(sign * score.mean) if score else math.inf,
        model.baseline.name != model.preset,
        model.preset not in _PREFERRED_PRESETS,
        model.pk,
    )


def list_models(context: ChallengeContext) -> list[RankedModel]:
    """Return the models that the viewer can annotate with, best first. The first is the default."""
    policy.require_annotation_access(context.role, context.challenge, context.phases)
    return rank_models(context.role, context.challenge)


def list_annotations(context: ChallengeContext, user: User) -> QuerySet[Annotation]:
    """Return the requests of `user` in the challenge, newest first, with `result` deferred."""
    annotations = Annotation.objects.filter(model__challenge=context.challenge, user=user)
    return annotations.select_related("job", "model__baseline").defer("result").order_by("-pk")


def get_annotation(context: ChallengeContext, annotation_id: int, user: User) -> Annotation:
    """Return the annotation `annotation_id` of `user`, or raise NotFoundError."""
    # One query, so that the result is consistent with the job's state.
    annotation = list_annotations(context, user).defer(None).filter(pk=annotation_id).first()
    if annotation is None:
        raise NotFoundError.from_message(
            f"You have no annotation {annotation_id}. Results are deleted after a day.",
            code="annotation_not_found",
        )
    return annotation
