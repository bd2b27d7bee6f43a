"""Who may download which of the organizers' extra files."""

from datetime import datetime

from irmaboard.challenge import policy
from irmaboard.challenge.content.models import ExtraFile
from irmaboard.challenge.roles import Role
from irmaboard.challenge.tasks.models import Challenge


def list_accessible_extra_files(role: Role, challenge: Challenge, now: datetime) -> list[ExtraFile]:
    """Return the extra files of all phases that `role` may download at `now`, ordered by name."""
    rows = challenge.extra_files.select_related("phase").order_by("name")
    return [row for row in rows if role.is_organizer or _is_in_audience(role, row, now)]


def _is_in_audience(role: Role, extra_file: ExtraFile, now: datetime) -> bool:
    if extra_file.withheld_reason:
        return False
    if extra_file.phase:
        return policy.can_access_test_images(role, extra_file.phase, now)
    return extra_file.audience == ExtraFile.Audience.EVERYONE or policy.can_access_data(role)
