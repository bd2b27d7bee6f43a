"""Queries for runs, and for the test images on which they are ranked."""

import hashlib
from dataclasses import dataclass
from typing import IO

from django.core.files.storage import default_storage
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from irmaboard.challenge import policy
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.fields import MAX_ID
from irmaboard.challenge.core.prepared import (
    prepare_instances,
)
from irmaboard.challenge.core.storage.paths import get_upload_name
from irmaboard.challenge.datasets.ground_truth import load_public_mask, load_split_groups
from irmaboard.challenge.roles import Role, Viewer, get_role
from irmaboard.challenge.runs.columns import load_public_precision
from irmaboard.challenge.runs.forms import RunDescriptionForm
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.phase_secrecy import is_private_elsewhere
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.statistics.groups import Groups


@dataclass(frozen=True)
class VisibleRun:
    """A run with the scores and fields that the viewer with `role` may see."""

    run: Run
    role: Role
    scores: policy.VisibleScores

    @property
    def can_view_files(self) -> bool:
        """Whether the viewer may read the run's files and how they were parsed."""
        return policy.can_view_run_files(self.role, self.run, timezone.now())

    @property
    def can_view_private_fields(self) -> bool:
        """Whether the viewer is an organizer or a current member of the run's team."""
        return policy.can_view_team_decisions(self.role, self.run)

    @property
    def can_identify_team(self) -> bool:
        """Whether the viewer may see the team's name, and anything that the team wrote."""
        return policy.can_identify_run(self.role, self.run)

    @property
    def team_name(self) -> str:
        """The team's name, or its pseudonym."""
        run = self.run
        if self.can_identify_team:
            return run.team.name
        return policy.get_pseudonym(run.phase.challenge, run.team_id)

    @property
    def description(self) -> dict[str, str]:
        """The run's `name`, `method` and `link`. They are empty beside a pseudonym."""
        is_visible = self.can_identify_team
        return {
            name: getattr(self.run, name) if is_visible else ""
            for name in RunDescriptionForm.model_fields
        }

    @property
    def is_from_former_team(self) -> bool:
        """Whether the viewer submitted the run for a team that they have since left."""
        return not self.can_view_private_fields and policy.is_run_owner(self.role, self.run)

    @property
    def is_effective_final(self) -> bool:
        """Whether the viewer may see that the run is one of its team's effective final runs."""
        run = self.run
        return (
            self.can_view_private_fields
            and run.is_final
            and not run.exclusion
            and run.status != "failed"
        )

    @property
    def exclusion(self) -> str:
        """`Run.exclusion`, or "" if the viewer may not see it. A disqualification is public."""
        is_public = self.run.exclusion == Run.Exclusion.DISQUALIFIED
        return self.run.exclusion if is_public or self.can_view_private_fields else ""

    @property
    def exclusion_reason(self) -> str:
        return self.run.exclusion_reason if self.exclusion else ""

    @property
    def submitter_name(self) -> str | None:
        """The submitter's username, or None if there is no account or it is not visible."""
        return (
            getattr(self.run, "submitter_username", None) if self.can_view_private_fields else None
        )

    def open_file(self, index: int) -> tuple[str, IO[bytes]]:
        """Return the name and content of the uploaded file at `index`.

        Raises NotFoundError if there is no such file or the viewer may not read it.
        """
        if not self.can_view_files or index >= len(self.run.files):
            raise NotFoundError.from_message(
                f"Run {self.run.pk} has no file {index} that you can see.",
                code="run_file_not_found",
            )
        file = self.run.files[index]
        return file["name"], default_storage.open(get_upload_name(file["sha256"]))


def _annotate_submitter_name(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.annotate(submitter_username=F("submitted_by__username"))


@prepare_instances(
    related=["phase", "phase__challenge", "team", "job"],
    deferred=["predictions"],
    annotations=["submitter_username"],
)
def _select_run(run_id: int) -> QuerySet[Run]:
    return _annotate_submitter_name(Run.objects.filter(pk=run_id))


def get_visible_run(viewer: Viewer, run_id: int) -> VisibleRun:
    """Return the run `run_id` as `viewer` may see it, or raise NotFoundError."""
    if not (runs := _select_run(run_id) if 0 <= run_id <= MAX_ID else []):
        raise policy.build_run_not_found_error(run_id)
    return get_visible_runs(get_role(viewer, runs[0].phase.challenge), runs)[0]


def get_visible_runs(role: Role, runs: list[Run]) -> list[VisibleRun]:
    """Return `runs` with the scores visible to `role`. All runs must belong to one phase.

    Raises NotFoundError if `role` may not see one of them.
    """
    for run in runs:
        policy.require_run_visible(role, run)
    # Status and scores come from separate queries. Omit scores that were committed in between, so
    # that the two are consistent.
    scored_runs = [run for run in runs if run.status == "scored"]
    scores = load_visible_scores(role, runs[0].phase, scored_runs) if scored_runs else {}
    return [VisibleRun(run, role, scores.get(run.pk, policy.VisibleScores())) for run in runs]


def load_visible_scores(
    role: Role, phase: Phase, runs: list[Run] | None
) -> dict[int, policy.VisibleScores]:
    """Return `policy.get_visible_scores` of `runs`, or of all runs of `phase` if it is None."""
    if phase.truth_id is None:
        return {}
    precision = load_public_precision(phase)
    return policy.get_visible_scores(role, phase, precision, runs, is_private_elsewhere)


def list_runs(context: ChallengeContext) -> QuerySet[Run]:
    """Return the viewer's runs in `context.phase`, newest first. Organizers get all runs."""
    role = context.role
    runs = context.phase.runs.select_related("team", "job").defer("predictions").order_by("-pk")
    runs = _annotate_submitter_name(runs)
    if role.is_organizer:
        return runs
    # A subquery, because SQLite would otherwise scan all runs of the phase.
    viewer_runs = Run.objects.filter(Q(team=role.team) | Q(submitted_by=role.user_id))
    return runs.filter(pk__in=viewer_runs.values("pk")) if role.team else runs.none()


def get_challenge_run(challenge: Challenge, run_id: int) -> Run:
    """Return the run `run_id` of `challenge`, or raise NotFoundError. It checks no permission."""
    runs = Run.objects.filter(phase__challenge=challenge, pk=run_id).defer("predictions")
    run = runs.select_related("phase__challenge", "team", "job").first()
    if run is None:
        raise policy.build_run_not_found_error(run_id)
    return run


def get_team_run(context: ChallengeContext, run_id: int) -> Run:
    """Return the run `run_id`. Raise NotFoundError unless it belongs to `context.role.team`."""
    run = get_challenge_run(context.challenge, run_id)
    if run.team != context.role.team:
        raise policy.build_run_not_found_error(run_id)
    return run


def load_ranking_mask(phase: Phase, *, final: bool) -> BoolArray:
    """Return the mask of the test images that the `final` or the public ranking uses.

    The final ranking uses the private images, or all images if none is private.
    """
    public_mask = load_public_mask(phase.split_id)
    return ~public_mask if final and not public_mask.all() else public_mask


def load_ranking_groups(phase: Phase, *, final: bool) -> Groups | None:
    """Return the groups of the images in `load_ranking_mask`, or None if they are ungrouped."""
    is_public = not final or bool(load_public_mask(phase.split_id).all())
    return load_split_groups(phase.test_set_id, phase.split_id, public=is_public)


def derive_resampling_seed(phase: Phase) -> int:
    """Return the bootstrap seed of `phase`: 0, or if it is blind a hash of its secret split."""
    digest = hashlib.sha256(load_public_mask(phase.split_id).tobytes()).hexdigest()
    return int(digest[:12], 16) if phase.is_blind else 0
