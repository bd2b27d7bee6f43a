from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_group_statistics"),
    ]

    operations = [
        migrations.AddField(
            model_name="score",
            name="resamples",
            field=models.BinaryField(db_default=b"", default=b""),
        ),
    ]
