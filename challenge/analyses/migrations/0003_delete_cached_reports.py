from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def delete_cached_reports(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Their charts' text is too small for a phone. A report is recomputed at its next request."""
    reports = apps.get_model("analyses", "Report").objects.using(schema_editor.connection.alias)
    reports.filter(other=None, job__state="done").delete()


class Migration(migrations.Migration):
    dependencies = [("analyses", "0002_paper_input_fingerprint")]

    operations = [migrations.RunPython(delete_cached_reports, migrations.RunPython.noop)]
