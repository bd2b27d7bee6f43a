"""The commands that enroll a class and write its grade sheet."""

from pathlib import Path

import click
lazy from django.conf import settings
lazy from django.utils import timezone

from irmaboard.server.startup import setup_and_migrate
lazy from irmaboard.challenge.courses import exports, selectors, services
lazy from irmaboard.challenge.roles import OPERATOR
lazy from irmaboard.challenge.tasks.selectors import resolve_context
lazy from irmaboard.evaluation.readers.files.input_file import InputFile
lazy from irmaboard.terminal.text import sanitize_text

_OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _validate_output_path(
    context: click.Context, parameter: click.Parameter, path: Path | None
) -> Path | None:
    if path and _get_kind(path) not in ("csv", "xlsx"):
        raise click.BadParameter("The file name must end in .csv or .xlsx.")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"There is no directory {path.parent}.")
    return path


@click.command(
    name="enroll",
    short_help="Enroll the people of a class list in a challenge.",
    help="Enroll the people in FILE, a class list in CSV or XLSX, and invite the new ones. "
    "Running it again updates their rows, and names those who are no longer on the list.",
)
@click.argument("slug")
@click.argument(
    "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--column", default="", help="The column with their addresses or usernames.")
@click.option("--preview", "is_preview", is_flag=True, help="Show the changes, and save nothing.")
@click.option(
    "--links",
    "links_path",
    type=_OUTPUT_FILE,
    callback=_validate_output_path,
    help="Write the list with each person's link to this .csv or .xlsx file.",
)
def enroll_class(
    slug: str, path: Path, column: str, is_preview: bool, links_path: Path | None
) -> None:
    if links_path and (is_preview or links_path.resolve() == path.resolve()):
        raise click.UsageError("--links needs a file other than FILE, and excludes --preview.")
    with setup_and_migrate():
        context = resolve_context(OPERATOR, slug)
        parsed = selectors.parse_upload(context, InputFile.from_path(path, settings.LIMITS), column)
        if is_preview:
            plan = selectors.plan_enrollment(context.challenge, parsed)
        else:
            plan = services.enroll_class(context.challenge, parsed, actor=OPERATOR)
        if links_path:
            links = exports.export_personal_links(context, OPERATOR, _get_kind(links_path))
            _write_private_file(links_path, links)
    lines = [f"Identifying column: {parsed.identifier_column}", *parsed.notes]
    lines += [
        f"{change.capitalize()}: {person.identifier} {person.name}".strip()
        for person in parsed.people
        if (change := plan.changes[person.identifier]) != "unchanged"
    ]
    lines += [f"No longer on the list, and still enrolled: {row.label}" for row in plan.missing]
    lines.append(f"{'Nothing was saved' if is_preview else 'Saved'}: {plan.summary}.")
    if links_path:
        lines.append(f"Wrote {links_path}. Give each person only their own link.")
    elif not (is_preview or settings.IS_MAIL_CONFIGURED):
        lines.append("This site sends no mail. Get the personal links with --links FILE.")
    click.echo(sanitize_text("\n".join(lines)))


@click.command(
    name="grades",
    short_help="Write a challenge's grade sheet.",
    help="Write one row per enrolled person and per other participant, with their final score and "
    "rank. Before the reveal it holds private scores.",
)
@click.argument("slug")
@click.option(
    "--out",
    "output_path",
    required=True,
    type=_OUTPUT_FILE,
    callback=_validate_output_path,
    help="The .csv or .xlsx file to write.",
)
@click.option("--phase", default="", help="The phase, if the challenge has several.")
@click.option("--reference", default="", help="The baseline or reference run to compare with.")
def write_grade_sheet(slug: str, output_path: Path, phase: str, reference: str) -> None:
    with setup_and_migrate():
        context = resolve_context(OPERATOR, slug, phase)
        exports.require_phase_choice(context, phase)
        sheet = exports.export_grade_sheet(context, OPERATOR, timezone.now(), reference)
        data = exports.serialize_grade_sheet(sheet, _get_kind(output_path))
    _write_private_file(output_path, data)
    for warning in sheet.warnings:
        click.echo(sanitize_text(f"Warning: {warning}"), err=True)
    remark = " The scores can still change." if sheet.is_provisional else ""
    click.echo(f"Wrote {len(sheet.rows)} rows to {output_path}.{remark}")


def _get_kind(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _write_private_file(path: Path, data: bytes) -> None:
    path.touch(mode=0o600)
    path.write_bytes(data)
