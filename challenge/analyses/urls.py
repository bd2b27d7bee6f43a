"""Page routes of the analyses app."""

from django.urls import path

from irmaboard.challenge.analyses import views

urlpatterns = [
    path("runs/<int:run_id>/report/", views.show_report, name="report"),
]

#: Relative to /challenges/SLUG/.
challenge_urlpatterns = [
    path("manage/analysis/", views.show_ranking_analysis, name="ranking_analysis"),
    path("manage/paper.zip", views.download_paper_pack, name="paper"),
    path("manage/reference-runs/", views.manage_reference_runs, name="reference_runs"),
]
