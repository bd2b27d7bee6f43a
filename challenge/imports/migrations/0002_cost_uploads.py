from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("imports", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="upload",
            name="kind",
            field=models.CharField(
                choices=[
                    ("labels", "Labels"),
                    ("images", "Images"),
                    ("features", "Features"),
                    ("hierarchy", "Hierarchy"),
                    ("costs", "Costs"),
                ],
                max_length=20,
            ),
        ),
    ]
