"""The class list and the grade sheet as files. Each export is audited."""

from collections.abc import Sequence
from datetime import datetime

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.courses.grade_sheet import GradeRow, GradeSheet, build_grade_sheet
from irmaboard.challenge.courses.selectors import (
    find_class_list,
    list_enrollment_states,
    list_enrollments,
)
from irmaboard.challenge.courses.spreadsheets import Cell, join_headers, serialize_table
from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.problems import InputError, join_words

_LINK_COLUMNS = ("account", "status", "personal_link")
_GRADE_COLUMNS = (
    "person", "identifier", "on_list", "account", "account_evidence", "team", "status",
    "final_score", "rank", "beats_reference", "reference", "reference_score", "final_run",
    "run_count", "late_runs", "extended_until", "phase", "provisional",
)  # fmt: skip


def export_personal_links(context: ChallengeContext, actor: User | OPERATOR, kind: str) -> bytes:
    """Return the class list with each open invitation's link. `kind` is "csv" or "xlsx"."""
    states, class_list = list_enrollment_states(context), find_class_list(context.challenge)
    columns = class_list.columns if class_list else []
    rows: list[Sequence[Cell]] = [join_headers(columns, _LINK_COLUMNS)]
    rows += [
        [*map(state.enrollment.cells.get, columns), state.username, state.status, state.link]
        for state in states
        if state.enrollment.is_listed
    ]
    summary = "The class list is downloaded, with the personal links."
    create_audit_entry(context.challenge, actor, "export-class-list", summary)
    return serialize_table(rows, kind)


def export_grade_sheet(
    context: ChallengeContext, actor: User | OPERATOR, now: datetime, reference_name: str = ""
) -> GradeSheet:
    """Return `build_grade_sheet`, and record in the audit log that `actor` has read it."""
    sheet = build_grade_sheet(context, now, reference_name)
    is_secret = context.phase.is_blind and not context.phase.revealed_at
    summary = f"The grade sheet of {context.phase.slug} is read{' before the reveal' * is_secret}."
    create_audit_entry(context.challenge, actor, "export-grades", summary)
    return sheet


def require_phase_choice(context: ChallengeContext, phase_slug: str) -> None:
    """Raise InputError if `phase_slug` is empty and the challenge has several phases."""
    if not phase_slug and len(context.phases) > 1:
        slugs = join_words([phase.slug for phase in context.phases], "or")
        message = f"The challenge has several phases. Choose the phase: {slugs}."
        raise InputError.from_message(message, code="phase_required")


def serialize_grade_sheet(sheet: GradeSheet, kind: str) -> bytes:
    """Serialize `sheet`. `kind` is "csv" or "xlsx"."""
    header = join_headers(sheet.list_columns, [*_GRADE_COLUMNS, *sheet.answer_columns])
    return serialize_table([header, *(_list_cells(sheet, row) for row in sheet.rows)], kind)


def build_course_files(context: ChallengeContext, now: datetime) -> dict[str, bytes]:
    """Return the class list and the grade sheets for the challenge's export, if it has a list."""
    policy.require_organizer(context.role)
    if (class_list := find_class_list(context.challenge)) is None:
        return {}
    listed = list_enrollments(context.challenge).filter(is_listed=True)
    rows = [class_list.columns, *([*map(row.cells.get, class_list.columns)] for row in listed)]
    files = {"class-list.csv": serialize_table(rows, "csv")}
    for phase in context.phases:
        phase_context = ChallengeContext(context.challenge, context.phases, phase, context.role)
        sheet = build_grade_sheet(phase_context, now)
        files[f"grades-{phase.slug}.csv"] = serialize_grade_sheet(sheet, "csv")
    return files


def _list_cells(sheet: GradeSheet, row: GradeRow) -> list[Cell]:
    reference, deadline = sheet.reference, row.extended_until
    zone = sheet.phase.challenge.zone
    return [
        *map(row.cells.get, sheet.list_columns),
        *(row.name, row.identifier, row.on_list, row.username, row.account_evidence),
        *(row.team, row.status, _round_score(row.final_score), row.rank),
        _format_flag(row.beats_reference),
        reference.label if reference else None,
        _round_score(reference.final_score) if reference else None,
        *(row.final_run, row.run_count, row.late_runs),
        deadline.astimezone(zone).isoformat(timespec="seconds") if deadline else None,
        *(sheet.phase.slug, _format_flag(sheet.is_provisional)),
        *row.answers.values(),
    ]


def _round_score(score: float | None) -> float | None:
    """Round `score` as the ranking does, so that tied rows have equal values."""
    return None if score is None else policy.round_for_ranking(score)


def _format_flag(value: bool | None) -> str | None:
    return {True: "yes", False: "no", None: None}[value]
