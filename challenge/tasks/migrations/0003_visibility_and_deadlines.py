import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0002_scoring_rules"),
    ]

    operations = [
        migrations.AddField(
            model_name="challenge",
            name="board_visibility",
            field=models.CharField(
                choices=[
                    ("public", "Public"),
                    ("participants", "Participants"),
                    ("pseudonymous", "Pseudonymous"),
                ],
                db_default="public",
                default="public",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="pseudonym_key",
            field=models.UUIDField(default=uuid.uuid4),
        ),
        migrations.AddField(
            model_name="phase",
            name="has_extensions",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="phase",
            name="late_runs",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="phase",
            name="list_late_runs",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
