import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_recompute_fingerprints"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImageKeys",
            fields=[
                (
                    "image_set",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="datasets.imageset",
                    ),
                ),
                ("pixels", models.BinaryField()),
                ("source_ids", models.BinaryField()),
                ("served_ids", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="imageset",
            name="base",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="datasets.imageset",
            ),
        ),
        migrations.AddField(
            model_name="imageset",
            name="is_stale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="imageset",
            name="upload_digests",
            field=models.JSONField(null=True),
        ),
    ]
