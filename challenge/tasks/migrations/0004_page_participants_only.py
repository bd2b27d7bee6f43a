from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tasks", "0003_visibility_and_deadlines"),
    ]

    operations = [
        migrations.AddField(
            model_name="page",
            name="participants_only",
            field=models.BooleanField(default=False),
        ),
    ]
