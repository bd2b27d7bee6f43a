from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Now


def schedule_recomputation(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Keep the Ladder values that teams have seen, and enqueue a job for each phase with scores."""
    # A restore migrates the backup's database, which is not the default one.
    alias = schema_editor.connection.alias
    scores = apps.get_model("runs", "Score").objects.using(alias)
    scores.filter(run__phase__ladder=True).update(ladder_ignores_groups=True)
    jobs = apps.get_model("jobs", "Job").objects.using(alias)
    for phase_id in sorted(scores.values_list("run__phase", flat=True).distinct()):
        jobs.create(kind="intervals", queue="chores", due_at=Now(), arguments={"phase": phase_id})


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_intervals_kind"), ("runs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="score",
            name="ladder_ignores_groups",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(schedule_recomputation, migrations.RunPython.noop),
    ]
