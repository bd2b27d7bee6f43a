import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corrections", "0002_file_names"),
        ("datasets", "0006_scoring_rules"),
        ("jobs", "0003_job_outage"),
        ("runs", "0002_group_statistics"),
        ("tasks", "0002_scoring_rules"),
    ]

    operations = [
        migrations.CreateModel(
            name="ScoringChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_confirmed", models.BooleanField(default=False)),
                ("scoring", models.JSONField()),
                ("previews", models.JSONField(null=True)),
                (
                    "challenge",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="tasks.challenge"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, to="jobs.job"
                    ),
                ),
                ("truths", models.ManyToManyField(related_name="+", to="datasets.truth")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReparsedRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("predictions", models.BinaryField(default=b"")),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("readings", models.JSONField(default=list)),
                ("undefined_columns", models.JSONField(default=list)),
                ("has_only_decisions", models.BooleanField(default=False)),
                ("reason", models.TextField(blank=True)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reparsed_runs",
                        to="corrections.scoringchange",
                    ),
                ),
            ],
        ),
    ]
