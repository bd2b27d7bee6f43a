from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotating", "0001_initial")]

    operations = [migrations.RemoveConstraint(model_name="keptmodel", name="one_model_a_preset")]
