from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="imageset",
            name="notes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="imageset",
            name="patients",
            field=models.JSONField(default=list),
        ),
    ]
