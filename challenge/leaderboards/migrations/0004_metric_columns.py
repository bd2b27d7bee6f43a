from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0006_scoring_rules"),
        ("leaderboards", "0003_redraw_charts"),
        ("runs", "0003_resamples"),
        ("tasks", "0002_scoring_rules"),
        ("teams", "0003_reference_teams"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="listing",
            name="leaderboard_phase_i_cd356e_idx",
        ),
        migrations.RemoveIndex(
            model_name="standing",
            name="leaderboard_phase_i_a5e647_idx",
        ),
        migrations.AddField(
            model_name="listing",
            name="is_reference",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="listing",
            name="tie_value",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="standing",
            name="is_reference",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="standing",
            name="tie_value",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="listing",
            name="board",
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name="standing",
            name="board",
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name="summary",
            name="board",
            field=models.TextField(),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                fields=[
                    "phase",
                    "truth",
                    "board",
                    "value",
                    "tie_value",
                    "received_at",
                    "run_id",
                    "final",
                    "is_reference",
                ],
                name="leaderboard_phase_i_7ae0aa_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(
                fields=[
                    "phase",
                    "truth",
                    "board",
                    "value",
                    "tie_value",
                    "received_at",
                    "run_id",
                    "final",
                    "is_reference",
                ],
                name="leaderboard_phase_i_b10491_idx",
            ),
        ),
    ]
