from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("baselines", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="baseline", name="scoring", field=models.JSONField(null=True)
        )
    ]
