from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("score", "Score"),
                    ("baseline", "Baseline"),
                    ("features", "Features"),
                    ("import", "Import"),
                    ("rescore", "Rescore"),
                    ("reveal", "Reveal"),
                    ("mail", "Mail"),
                    ("statistics", "Statistics"),
                    ("analysis", "Analysis"),
                    ("annotate", "Annotate"),
                    ("intervals", "Intervals"),
                ],
                max_length=20,
            ),
        ),
    ]
