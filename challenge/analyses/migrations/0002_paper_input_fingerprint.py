from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="paperpack",
            name="input_fingerprint",
            field=models.CharField(db_default="", max_length=64),
        ),
    ]
