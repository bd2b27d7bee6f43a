from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0005_compute_image_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="imageset",
            name="attributes",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="truth",
            name="scoring",
            field=models.JSONField(default=dict),
        ),
    ]
