from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboards", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="summary",
            name="has_failed",
            field=models.BooleanField(db_default=False),
        ),
    ]
