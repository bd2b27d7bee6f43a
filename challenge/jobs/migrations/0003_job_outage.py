from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_intervals_kind"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="outage_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="outage_cause",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="job",
            name="outage_count",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
