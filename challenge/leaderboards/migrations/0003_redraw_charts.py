from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Now


def enqueue_statistics(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Enqueue a job for each phase with a stored chart, whose text is too small for a phone."""
    alias = schema_editor.connection.alias
    summaries = apps.get_model("leaderboards", "Summary").objects.using(alias).exclude(chart="")
    jobs = apps.get_model("jobs", "Job").objects.using(alias)
    for phase_id in sorted(set(summaries.values_list("phase", flat=True))):
        jobs.create(kind="statistics", queue="chores", due_at=Now(), arguments={"phase": phase_id})


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_intervals_kind"), ("leaderboards", "0002_summary_has_failed")]

    operations = [migrations.RunPython(enqueue_statistics, migrations.RunPython.noop)]
